"""RSS and Atom. A feed shows only its latest items, so one that leaves it is not deleted."""
