"""`haywain browse`: pages on which to search and look at what has been harvested."""
