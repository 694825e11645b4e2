"""The syndication/ folder: the live items as files that Escenic can import."""
