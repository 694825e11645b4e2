"""One SQLite file per source: dedupe index, checkpoint, replay store and ingest queue."""
