-- Format 1. The columns of `records` are the fields of Entry.
CREATE TABLE records (
    id TEXT NOT NULL UNIQUE, state TEXT NOT NULL, outcome TEXT,
    version TEXT, digest TEXT, mapping INTEGER, stamp TEXT, validators TEXT,
    reason TEXT, detail TEXT, repairs TEXT,
    listed INTEGER, touched INTEGER, prior TEXT, revision INTEGER, gone INTEGER, pushed INTEGER,
    key INTEGER PRIMARY KEY
);
CREATE INDEX records_by_revision ON records (revision);
CREATE INDEX records_by_mapping ON records (mapping);
CREATE INDEX records_with_problems ON records (id) WHERE reason IS NOT NULL;
CREATE INDEX records_with_repairs ON records (id) WHERE repairs IS NOT NULL;
CREATE INDEX records_gone ON records (gone) WHERE gone > 0;

-- What the source last sent, with what mapping needs beside it.
CREATE TABLE inputs (key INTEGER PRIMARY KEY, raw BLOB NOT NULL, base TEXT, context BLOB);

-- The last good record, and the one before it.
CREATE TABLE outputs (key INTEGER PRIMARY KEY, line BLOB NOT NULL, xml BLOB);
CREATE TABLE earlier_outputs (key INTEGER PRIMARY KEY, line BLOB NOT NULL, xml BLOB);

-- Listings as last fetched, for when the provider answers "not modified".
CREATE TABLE pages (url TEXT PRIMARY KEY, validators TEXT, base TEXT, charset TEXT, body BLOB);

CREATE TABLE notes (name TEXT PRIMARY KEY, json BLOB NOT NULL);
CREATE TABLE runs (number INTEGER PRIMARY KEY, summary BLOB)
