"""Learning a real drone from its logs. Start at `fit.py`."""
