"""MARC 21 and UNIMARC bibliographic records, as ISO 2709, MARCXML or MarcXchange."""
