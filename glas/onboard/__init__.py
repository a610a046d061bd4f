"""One robot's controller, in the portable subset. Start at `tick.py`."""
