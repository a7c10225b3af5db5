"""Where live events go. A new destination is a module here, and a line in `cli/live.py`."""
