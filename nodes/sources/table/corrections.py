"""An export has a title, URL and date twice: in a column, and in a field. The one that was edited wins."""

import re
from collections.abc import Mapping
from contextlib import closing

import msgspec
import orjson

from haywain.batch import Item
from haywain.errors import RecordError
from haywain.ledger.ledger import FILE_NAME, Ledger
from haywain.metadata.generic import summarise_fields
from haywain.record import Fields, Record
from haywain.run import Run
from nodes.sources.table.exported import from_export
from nodes.sources.table.header import find_column
from nodes.sources.table.layout import Pair, RowContext, cells_of
from nodes.sources.table.settings import TableSource

_KEYS = ("title", "url", "date")
_SOURCE_NAME = re.compile(r"\w[\w.-]{0,200}").fullmatch


def find_corrections(run: Run[TableSource], items: list[Item]) -> None:
    """Where the two differ, compares them with the record that was exported, and notes which has changed."""
    mods, unsettled = run.source.mods, dict[str, list[tuple[Item, Record]]]()
    for item in items:
        row = orjson.loads(item.raw or b"")
        try:
            record = from_export(item.id, row)
        except RecordError:  # it fails when it is mapped
            continue
        if any(map(_differs, _pairs(record, mods).values())):
            unsettled.setdefault("".join(cells_of(row, find_column("source", list(row)))), []).append(
                (item, record)
            )
    for source, rows in unsettled.items():
        ids = [item.id for item, _ in rows]
        originals = _records(run, source, ids)
        stored = run.ledger.items([one for one in run.ledger.entries(ids).values() if one.block is not None])
        earlier = {one.id: msgspec.convert(one.context or {}, RowContext).exported for one in stored}
        for item, record in rows:
            context, original = msgspec.convert(item.context, RowContext), originals.get(item.id)
            # Once a correction has gone in, the ledger may no longer have the record as it was exported.
            _compare(
                context, record, mods, [earlier.get(item.id, {}), _pairs(original, mods) if original else {}]
            )
            item.context = msgspec.to_builtins(context)


def apply_corrections(record: Record, corrected: Mapping[str, str], mods: Mapping[str, str]) -> None:
    for key, side in corrected.items():
        stated, derived = _pairs(record, mods)[key]
        if side == "field":
            setattr(record, key, derived)
            continue
        for name, values in list(record.fields.items()):
            values = [
                stated or "" if _derived({name: [one]}, mods)[key] == derived else one for one in values
            ]
            record.fields[name] = list(filter(None, values))
        record.fields = {name: values for name, values in record.fields.items() if values}


def _compare(
    context: RowContext, record: Record, mods: Mapping[str, str], known: list[dict[str, Pair]]
) -> None:
    for key, now in _pairs(record, mods).items():
        pairs = [one[key] for one in known if key in one]
        if not _differs(now):
            continue
        if now in pairs:
            context.exported[key] = now
        elif then := next((one for one in pairs if one[0] == now[0] or one[1] == now[1]), None):
            context.exported[key], context.corrected[key] = then, "field" if then[0] == now[0] else "column"
        elif now[0] and not _is_among(now[0], key, record.fields):
            detail = (
                f"Its {key} is '{now[0]}', but its fields give '{now[1]}'; correct or empty the wrong cell."
            )
            context.faults.append(("BAD_ROW", detail))


def _is_among(value: str, key: str, fields: Fields) -> bool:
    """A format's own rules may have chosen another of the record's values."""
    texts = [text for values in fields.values() for text in values]
    return any(value == text or value == _derived({key: [text]}, {})[key] for text in texts)


def _differs(pair: Pair) -> bool:
    return pair[1] is not None and pair[0] != pair[1]


def _pairs(record: Record, mods: Mapping[str, str]) -> dict[str, Pair]:
    return {key: (getattr(record, key), value) for key, value in _derived(record.fields, mods).items()}


def _derived(fields: Fields, mods: Mapping[str, str]) -> dict[str, str | None]:
    summarise_fields(record := Record("", fields=fields), mods)
    return {key: getattr(record, key) for key in _KEYS}


def _records(run: Run[TableSource], source: str, ids: list[str]) -> dict[str, Record]:
    def read(ledger: Ledger) -> dict[str, Record]:
        return ledger.records(entry for entry in ledger.entries(ids).values() if entry.version)

    if source == run.source.name:
        return read(run.ledger)
    if not (_SOURCE_NAME(source) and (run.workspace.output / source / FILE_NAME).is_file()):
        return {}
    with closing(Ledger(run.workspace.output / source)) as ledger:
        return read(ledger)
