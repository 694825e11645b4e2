"""XML of any shape, from services and files; SRU; and web pages of links."""
