"""METS from a batch space, a plain file or folder, URLs or a push."""
