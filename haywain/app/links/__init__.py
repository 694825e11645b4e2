"""`haywain links`: checks the landing pages and thumbnails of the common records."""
