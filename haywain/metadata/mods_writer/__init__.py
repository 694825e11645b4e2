"""Records as MODS 3.8."""
