"""A whole flight, from the ground to the ground, on top of the tick."""
