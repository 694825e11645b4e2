"""Putting records into repositories: one object model, and the interface that every target has."""
