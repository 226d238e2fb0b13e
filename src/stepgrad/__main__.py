"""`python -m stepgrad`."""

import sys

from .cli import main

sys.exit(main())
