"""Files of MARC records: ISO 2709 or MARCXML."""
