"""A record that a test has edited, as the transform node would pass it on."""

from haywain.metadata.mods_writer.twins import with_fresh_twins
from nodes.transform.following import snapshot, without_empty_fields


def followed(record):
    return without_empty_fields(with_fresh_twins(snapshot(record))) if record.structure else record
