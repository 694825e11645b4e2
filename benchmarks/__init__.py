"""Whole processes with default settings, beside peers. Run by `make bench`."""
