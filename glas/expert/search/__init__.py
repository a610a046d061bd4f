"""The search planner: space-time A* for one robot at a time, repaired and then improved."""
