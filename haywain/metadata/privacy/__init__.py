"""Removes what MARC 21, MODS or EAD marks as not for the public, before anything is made from a record."""
