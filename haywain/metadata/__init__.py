"""Metadata formats and values. Nothing here reads a file, a ledger or the network."""
