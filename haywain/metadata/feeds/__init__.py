"""RSS and Atom documents, and their entries."""
