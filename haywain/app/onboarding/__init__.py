"""From an empty folder and a URL to a source that works."""
