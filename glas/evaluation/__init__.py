"""Running controllers on scenarios, and the figures and pictures that come of it."""
