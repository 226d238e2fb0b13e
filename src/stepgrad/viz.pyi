from viz import *  # noqa: F403
