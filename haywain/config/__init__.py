"""sources.yaml: its keys, and how it is read."""
