"""The node that makes records, and the `fields`, `include` and `exclude` of a source."""
