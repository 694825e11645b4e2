"""Sets up a workspace, and adds sources to it."""
