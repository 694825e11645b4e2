"""Mappings: from an item's source bytes to a Record, a module per format."""
