"""OAI-PMH 2.0, from a server or from saved responses."""
