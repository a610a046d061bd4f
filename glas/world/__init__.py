"""The world: scenarios, their files and generators, and the geometry of obstacles."""
