"""Characterises Escenic items, repairs them and maps them to records."""
