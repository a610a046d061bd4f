"""Crazyflies in software, which run the exported app on the quadrotor model."""
