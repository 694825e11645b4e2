"""Record targets, such as search indexes: they are sent common records in batches, and keys to delete."""
