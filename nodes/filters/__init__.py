"""A source's `include` and `exclude`, as mapping and the guard need them."""
