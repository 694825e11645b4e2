"""`haywain publish`: an OAI-PMH 2.0 provider over the ledgers."""
