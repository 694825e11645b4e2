"""Content files that a source names: finding, copying and checking them."""
