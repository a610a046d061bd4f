"""From expert plans to a policy. Start at `recipe.py`."""
