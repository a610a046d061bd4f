"""Right of way: what robots do when the policy alone would leave them stuck. Start at `rule.py`."""
