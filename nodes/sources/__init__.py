"""A package for each source type. None imports another."""
