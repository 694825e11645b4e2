"""Extractors: from a provider or a folder to items, a module per format."""
