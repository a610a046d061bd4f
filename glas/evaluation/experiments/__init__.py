"""Experiments: controllers on many scenarios, from a file to a table and a report."""
