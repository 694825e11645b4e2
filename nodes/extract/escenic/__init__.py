"""Reads Escenic syndication files."""
