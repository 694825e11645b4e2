"""The commands that check what is stored, and get it back: `verify` and `get`."""
