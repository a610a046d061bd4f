"""Planners that see the whole swarm. Start at `planner.py`."""
