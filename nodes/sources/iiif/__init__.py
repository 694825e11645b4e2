"""IIIF Presentation 2 and 3. Each manifest is one record."""
