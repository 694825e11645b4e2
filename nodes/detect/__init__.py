"""How `haywain add` knows each type of source."""
