"""A record that a test has edited, as the transform node would pass it on."""

from haywain.metadata.mods_writer.twins import with_fresh_twins
from haywain.verbs import look_up, note_look_ups
from nodes.transform.following import snapshot, without_empty_fields


def followed(record, looked_up=()):
    return without_empty_fields(with_fresh_twins(snapshot(record), looked_up)) if record.structure else record


def looked_up(record, name, table, then=list):
    pairs = note_look_ups()
    record.fields[name] = then(look_up(record.fields[name], table))
    return followed(record, pairs)
