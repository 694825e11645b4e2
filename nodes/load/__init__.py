"""Loaders: from the ledger to exports and repositories, a module per target."""
