-- Ledger format 2. A change here needs a change in migrations.py.

-- One row for each record that the source has ever named. The columns are the fields of Entry.
CREATE TABLE records (
    id TEXT NOT NULL UNIQUE, state TEXT NOT NULL, outcome TEXT,
    version TEXT, digest TEXT, mapping INTEGER, datestamp TEXT, validators TEXT,
    reason TEXT, detail TEXT, repairs TEXT,
    listed INTEGER, touched INTEGER, prior TEXT, revision INTEGER, gone INTEGER, pushed INTEGER,
    held TEXT, accepted TEXT, hidden_version TEXT, made_with INTEGER, last_read TEXT,
    block INTEGER, key INTEGER PRIMARY KEY
);
CREATE INDEX records_by_revision ON records (revision);
CREATE INDEX records_by_mapping ON records (mapping);
CREATE INDEX records_with_problems ON records (id) WHERE reason IS NOT NULL;
CREATE INDEX records_with_repairs ON records (id) WHERE repairs IS NOT NULL;
CREATE INDEX records_gone ON records (gone) WHERE gone > 0;
CREATE INDEX records_held ON records (held) WHERE held IS NOT NULL;
CREATE INDEX records_hidden ON records (key) WHERE hidden_version IS NOT NULL;

-- Source bytes and records, compressed: see blocks.py.
CREATE TABLE blocks (number INTEGER PRIMARY KEY, size INTEGER NOT NULL, unused INTEGER NOT NULL, data BLOB NOT NULL);

-- The blocks that hold the last good record, and the one before it.
CREATE TABLE outputs (key INTEGER PRIMARY KEY, block INTEGER NOT NULL, earlier INTEGER);

-- What a record would become, while that change waits for the guard.
CREATE TABLE held_changes (key INTEGER PRIMARY KEY, state TEXT NOT NULL, reason TEXT, detail TEXT, version TEXT, line BLOB, xml BLOB);

-- What each of a provider's lists last said of each id: see lists.py.
CREATE TABLE list_rows (
    list TEXT NOT NULL, id TEXT NOT NULL, datestamp TEXT NOT NULL, status TEXT NOT NULL, reading INTEGER NOT NULL,
    sets TEXT NOT NULL, PRIMARY KEY (list, id, datestamp, status)
) WITHOUT ROWID;

-- Pages that are not yet in `list_rows`. `datestamps` is a JSON object, by id.
CREATE TABLE list_pages (
    list TEXT NOT NULL, reading INTEGER NOT NULL, status TEXT NOT NULL, sets TEXT NOT NULL, datestamps TEXT NOT NULL
);

-- When live records came, changed and went. `keys` is a JSON array.
CREATE TABLE history (revision INTEGER NOT NULL, run INTEGER NOT NULL, time REAL NOT NULL, change TEXT NOT NULL, keys TEXT NOT NULL);

-- The last answer for each landing page and thumbnail: see links.py.
CREATE TABLE links (
    url TEXT NOT NULL, kind TEXT NOT NULL, result TEXT NOT NULL, status INTEGER, detail TEXT, checked REAL NOT NULL,
    PRIMARY KEY (url, kind)
) WITHOUT ROWID;

-- The published view: see published.py. `line` is the common record, null while the record is not live.
-- `digest` is null while it is not published, and `sequence` if it never was.
CREATE TABLE common (key INTEGER PRIMARY KEY, sequence INTEGER, digest TEXT, findings BLOB, unplaced BLOB, line BLOB);
CREATE UNIQUE INDEX common_by_sequence ON common (sequence);
CREATE INDEX common_published ON common (key) WHERE digest NOT NULL;
CREATE INDEX common_by_findings ON common (findings, digest) WHERE findings NOT NULL;
CREATE INDEX common_by_unplaced ON common (unplaced) WHERE unplaced NOT NULL;

-- What `haywain publish` serves: see offers.py. The index is small, and so quick to count.
CREATE TABLE offers (time INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, documents BLOB);
CREATE INDEX offers_by_time ON offers (time);

-- Listings as last fetched, for when the provider answers "not modified".
CREATE TABLE pages (url TEXT PRIMARY KEY, validators TEXT, base TEXT, charset TEXT, body BLOB);

CREATE TABLE notes (name TEXT PRIMARY KEY, json BLOB NOT NULL);
CREATE TABLE runs (number INTEGER PRIMARY KEY, summary BLOB);

-- The ingest queue: see queue.py, job_log.py and identifiers.py.
CREATE TABLE sets (number INTEGER PRIMARY KEY, created TEXT NOT NULL);
CREATE TABLE jobs (
    key INTEGER PRIMARY KEY, number INTEGER NOT NULL, target TEXT NOT NULL, id TEXT NOT NULL, version TEXT,
    state TEXT NOT NULL, pid TEXT, handle TEXT, reason TEXT, detail TEXT, before BLOB,
    input TEXT, force INTEGER NOT NULL DEFAULT 0, object_state TEXT, written TEXT,
    turn INTEGER NOT NULL DEFAULT 0, undid TEXT, is_void INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX jobs_by_id ON jobs (id, target);
CREATE INDEX jobs_by_state ON jobs (state, number);
CREATE INDEX jobs_by_pid ON jobs (pid) WHERE pid IS NOT NULL;
CREATE TABLE pids (id TEXT PRIMARY KEY, pid TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX pids_by_pid ON pids (pid);
CREATE TABLE handles (handle TEXT PRIMARY KEY, id TEXT NOT NULL, url TEXT NOT NULL, registered INTEGER NOT NULL);
CREATE INDEX handles_to_register ON handles (handle) WHERE NOT registered;

-- Updates, withdrawals, and what release 0.1.0 sent: see objects.py.
CREATE TABLE contributions (
    id TEXT PRIMARY KEY, pid TEXT NOT NULL, is_update INTEGER NOT NULL, version TEXT NOT NULL, line BLOB NOT NULL,
    xml BLOB, arrived REAL NOT NULL, stale INTEGER NOT NULL, hidden INTEGER NOT NULL, from_release INTEGER NOT NULL
);
CREATE INDEX contributions_by_pid ON contributions (pid);
CREATE INDEX contributions_stale ON contributions (pid) WHERE stale;
-- The updates that each object has been seen to have, as JSON. `stale` asks for a look at the object.
CREATE TABLE received (pid TEXT PRIMARY KEY, updates BLOB NOT NULL, is_shared INTEGER NOT NULL, stale INTEGER NOT NULL);
CREATE INDEX received_to_look_up ON received (stale) WHERE stale OR is_shared;
CREATE TABLE withdrawals (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE released_records (id TEXT NOT NULL, line TEXT NOT NULL);
CREATE INDEX released_records_by_id ON released_records (id);
-- The version of each record that its targets should have. It differs from the exported one only for contributions.
CREATE VIEW deliverables AS SELECT key, id, state, revision, CASE
    WHEN (is_update OR hidden) AND state NOT IN ('deleted', 'excluded') THEN contributions.version
    WHEN records.version NOT NULL THEN coalesce(contributions.version, records.version) END AS version
FROM records LEFT JOIN contributions USING (id);

-- Relations between records: see relations.py. `needed` is `needs` indexed by target.
CREATE TABLE needs (id TEXT NOT NULL UNIQUE, json TEXT NOT NULL);
CREATE TABLE needed (target TEXT NOT NULL, id TEXT NOT NULL, PRIMARY KEY (target, id)) WITHOUT ROWID;
CREATE TRIGGER needs_added AFTER INSERT ON needs BEGIN
    INSERT INTO needed SELECT DISTINCT json_extract(value, '$[1]'), new.id FROM json_each(new.json, '$[1]');
END;
CREATE TRIGGER needs_removed AFTER DELETE ON needs BEGIN
    DELETE FROM needed WHERE id = old.id AND target IN (SELECT json_extract(value, '$[1]') FROM json_each(old.json, '$[1]'));
END;
CREATE TRIGGER needs_changed AFTER UPDATE ON needs WHEN json_extract(old.json, '$[1]') != json_extract(new.json, '$[1]') BEGIN
    DELETE FROM needed WHERE id = old.id AND target IN (SELECT json_extract(value, '$[1]') FROM json_each(old.json, '$[1]'));
    INSERT INTO needed SELECT DISTINCT json_extract(value, '$[1]'), new.id FROM json_each(new.json, '$[1]');
END;
-- A record as it was mapped, for as long as `outputs` has another version of it or none.
CREATE TABLE withheld (id TEXT NOT NULL UNIQUE, line BLOB NOT NULL, xml BLOB);
CREATE TABLE aliases (id TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;

-- Parts of a source that are not records, kept to be written out again.
CREATE TABLE elements (id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, json BLOB NOT NULL, listed INTEGER, position INTEGER);

-- Documents that are handed in, the files of a batch set that hold them, their content files, and planned moves.
CREATE TABLE submissions (
    id TEXT PRIMARY KEY, scope TEXT, digest TEXT, sequence INTEGER, command TEXT, pid TEXT, correction_key TEXT,
    bounds BLOB, completed BLOB, due INTEGER, arrived REAL NOT NULL DEFAULT 0
);
CREATE INDEX submissions_by_digest ON submissions (digest);
CREATE INDEX submissions_by_sequence ON submissions (sequence);
CREATE INDEX submissions_by_pid ON submissions (pid) WHERE pid IS NOT NULL;
CREATE INDEX submissions_by_correction_key ON submissions (correction_key) WHERE completed IS NULL;
CREATE INDEX submissions_due ON submissions (id) WHERE due;
CREATE TABLE set_files (
    scope TEXT, name BLOB, id TEXT, signature TEXT, run INTEGER, command TEXT, in_failed_folder INTEGER,
    objid TEXT, section TEXT, warnings TEXT, content BLOB, delivery INTEGER, UNIQUE (scope, name)
);
CREATE INDEX set_files_by_id ON set_files (id);
CREATE TABLE content_files (scope TEXT, location TEXT, signature TEXT, moved_to TEXT, PRIMARY KEY (location, signature));
CREATE INDEX content_files_to_move ON content_files (scope) WHERE moved_to IS NULL;
CREATE TABLE file_digests (location TEXT PRIMARY KEY, signature TEXT, digest TEXT) WITHOUT ROWID;
CREATE TABLE moves (scope TEXT, source BLOB, signature TEXT, target BLOB);

-- What documents are called, and the whole that each volume is part of: see volumes.py.
CREATE TABLE document_names (id TEXT, name TEXT, PRIMARY KEY (id, name)) WITHOUT ROWID;
CREATE INDEX document_names_by_name ON document_names (name);
CREATE TABLE volumes (id TEXT PRIMARY KEY, hosts TEXT NOT NULL, parent TEXT) WITHOUT ROWID;
