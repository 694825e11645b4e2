"""A row to a Record."""

import re
from functools import lru_cache
from typing import Any

import msgspec
import orjson

from haywain.batch import Item
from haywain.errors import RecordError
from haywain.metadata.crosswalk import place_of
from haywain.metadata.generic import may_be_renamed, with_contributors_apart, with_other_dates_apart
from haywain.metadata.links import is_web
from haywain.metadata.privacy.in_fields import private_fields
from haywain.metadata.privacy.in_json import public_json
from haywain.metadata.roles import ROLES
from haywain.metadata.text import field_name
from haywain.record import Fields, Record
from nodes.extract.mapping import map_document, summarise_record
from nodes.filters.unpublished import add_unpublished
from nodes.sources.table.corrections import apply_corrections
from nodes.sources.table.exported import from_export
from nodes.sources.table.flags import flag
from nodes.sources.table.header import find_column, id_column
from nodes.sources.table.layout import RowContext, cells_of, reading_keys
from nodes.sources.table.settings import TableSource

_AGENT = re.compile(
    r"relators:([a-z]{3}):(?:(?:person|corporate_body|family):)?(.*\D.*)", re.DOTALL
).fullmatch
_HOLDS_TERMS = re.compile(
    r"field_(\w+_subject|subjects?(_\w+)?|genre|language|physical_form|resource_type|tags)", re.IGNORECASE
).fullmatch
_VOCABULARY = re.compile(r"^(?!urn:|info:)[a-z][a-z0-9_]*:(?=[^\s/])")
_DSPACE_HEADING = re.compile(r"(\w+(?:\.\w+)+)\[([a-zA-Z_*-]*)\]").fullmatch
_AGENT_FIELDS = {code: field_name(term) for term, code in ROLES.items()} | {"pbl": "publisher"}


def map_row(item: Item, source: TableSource) -> Record:
    if source.detail:
        return map_document(item)
    row = public_json(orjson.loads(raw := item.raw or b""), raw)
    if source.include or source.exclude:
        add_unpublished(item, _whole_cells(row, source), source)
    if private := private_fields(tuple(row)):
        cells = {heading: row.pop(heading) for heading in private}
        add_unpublished(item, _filtered_fields(item.id, cells, source), source)
    if not (item.context or source.files or source.parent):
        return _plain(item.id, row, source)
    context = msgspec.convert(item.context or {}, RowContext)
    if context.keys != reading_keys(source):
        detail = (
            "Its files or parent were found under other settings; run without --offline, or send it again."
        )
        raise RecordError("NOT_READ_AGAIN", detail)
    if context.faults:
        raise RecordError(context.faults[0][0], " ".join(detail for _, detail in context.faults))
    if context.dialect == "export":
        apply_corrections(record := from_export(item.id, row), context.corrected, source.mods)
    else:
        record = (_plain if context.dialect == "plain" else _from_workbench)(item.id, row, source)
    record.files = context.files
    if context.parent:
        record.parent, record.sequence = context.parent, context.sequence
    return record


def row_fields(item: Item, source: TableSource) -> Fields:
    return _filtered_fields(item.id, public_json(orjson.loads(raw := item.raw or b""), raw), source)


def _filtered_fields(id: str, row: dict[str, Any], source: TableSource) -> Fields:
    fields = _plain(id, row, source).fields
    for name, cells in _whole_cells(row, source).items():
        fields[name] = list(dict.fromkeys([*fields.get(name, ()), *cells]))
    return fields


def _whole_cells(row: dict[str, Any], source: TableSource) -> Fields:
    """Those that may be split or moved, since a filter may name such a cell as it stands."""
    fields: Fields = {}
    for heading in row:
        may_move = may_be_renamed(field_of(heading))
        if cells := [cell for cell in cells_of(row, heading) if may_move or (source.split or "|") in cell]:
            parts = cells_of(row, heading, source.split) if may_move and source.split else []
            fields.setdefault(field_of(heading), []).extend(dict.fromkeys(cells + parts))
    return fields


def summarise_row(record: Record, item: Item, source: TableSource) -> None:
    """An export states its title, URL and date."""
    if not (item.context and item.context.get("dialect") == "export"):
        summarise_record(record, item, source)
        if item.context and record.date in item.context.get("doubtful_dates", ()):
            record.date = None


def version_salt(item: Item) -> str:
    """A replaced file makes a new version. A checksum stands for its file."""
    if not (item.context and (signatures := item.context.get("signatures"))):
        return ""
    known = signatures | item.context.get("digests", {})
    return repr([known.get(one["location"]) for one in item.context["files"] if not one.get("checksum")])


def _plain(id: str, row: dict[str, Any], source: TableSource) -> Record:
    fields: dict[str, list[str]] = {}
    to_split = _to_split(tuple(row), source.id, tuple(source.split_columns)) if source.split else ()
    for heading, cell in row.items():
        name = field_of(heading)
        if type(cell) is str and name not in fields and heading not in to_split:  # the usual case
            if cell := cell.strip():
                fields[name] = [cell]
        elif values := cells_of(
            row, heading, _separator(row, heading, source) if heading in to_split else None
        ):
            fields.setdefault(name, []).extend(values)
    return Record(
        id, fields=with_other_dates_apart(with_contributors_apart(fields, source.mods), source.mods)
    )


@lru_cache(maxsize=4096)
def field_of(heading: str) -> str:
    """DSpace writes a language after the name, as in dc.title[en_US]."""
    return field_name(*found.groups()) if (found := _DSPACE_HEADING(heading)) else field_name(heading)


@lru_cache(maxsize=4096)
def _to_split(headings: tuple[str, ...], id: str | None, chosen: tuple[str, ...]) -> set[str | None]:
    if chosen:
        return {find_column(name, headings) for name in chosen}
    return {heading for heading in headings if heading != id_column(id, headings)}


def _separator(row: dict[str, Any], heading: str, source: TableSource) -> str | None:
    """A title or a URL may have the separator in it, so it is split only by the user's express wish."""
    if source.split_columns or not source.split:
        return source.split
    if (place := place_of(field_of(heading), source.mods)) == "title":
        return None
    is_cut = place == "url" and not all(map(is_web, cells_of(row, heading, source.split)))
    return None if is_cut else source.split


def _from_workbench(id: str, row: dict[str, Any], source: TableSource) -> Record:
    """Drupal's fields hold several values, links with labels, and names with their roles."""
    record = Record(id, inactive=not flag(row, "published", default=True))
    to_split = _to_split(tuple(row), source.id, tuple(source.split_columns))
    for heading in row:
        is_field = heading.lower().startswith("field_")
        split = (
            (source.split or "|")
            if is_field
            else _separator(row, heading, source)
            if heading in to_split
            else None
        )
        for value in cells_of(row, heading, split):
            name = "node_created" if heading.lower() == "created" else heading  # not the date of the work
            if is_field and (agent := _AGENT(value)):
                name, value = _AGENT_FIELDS.get(agent[1], "contributor"), agent[2].strip()
            elif is_field and "://" in value and "%%" in value:
                value, _, label = value.partition("%%")
                record.fields.setdefault(f"{field_name(heading)}.label", []).append(label)
            elif is_field and _HOLDS_TERMS(heading):
                value = _VOCABULARY.sub("", value)
                if value.isdecimal() and "temporal" not in heading.lower():  # there it is likelier a year
                    name = f"{heading}.term_id"
            record.fields.setdefault(field_name(name), []).append(value)
    if flags := record.fields.pop("published", None):  # under that name it would be read as a date
        record.fields["node_status"] = flags
    return record
