"""One Bonobo graph per source type."""
