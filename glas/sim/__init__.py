"""The simulator: dynamics, radio, and the compiled loop."""
