from formulas import *  # noqa: F403
