"""What the public Python API says of a workspace. Release 0.1.0 runs this file as a script."""

import json
import sys

import haywain

RUN_COLUMNS = ["source", "run", "started", "seconds", "status", "records", "announced", "cause"]
RUN_COLUMNS += ["new", "changed", "unchanged", "duplicate", "deleted", "excluded", "failed"]


def records(config):
    return _rows(haywain.read(config=config), ["source", "id", "title", "date"])


def problems(config):
    return _rows(haywain.problems(config=config), ["source", "id", "state", "reason"])


def runs(config):
    return _rows(haywain.runs(config=config), RUN_COLUMNS)


def source_bytes(config, ids):
    """`ids` holds pairs of source and id. Latin-1 gives each byte a character, for the sake of JSON."""
    return [[source, id, haywain.source_bytes(source, id, config).decode("latin-1")] for source, id in ids]


def _rows(frame, columns):
    frame = frame[columns].sort_values(columns[:2])
    return json.loads(frame.to_json(orient="records", date_format="iso"))


if __name__ == "__main__":
    config, ids = sys.argv[1], json.loads(sys.argv[2])
    found = {view.__name__: view(config) for view in (records, problems, runs)}
    json.dump(found | {"source_bytes": source_bytes(config, ids)}, sys.stdout)
