"""MARC 21 and UNIMARC bibliographic records, as MARCXML or MarcXchange."""
