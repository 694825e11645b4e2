"""What a run changed."""

from collections import defaultdict
from collections.abc import Iterator
from os.path import commonprefix
from typing import Any, NamedTuple

import orjson

from haywain.app.inspection.columns import column_name
from haywain.app.report.markup import E, classed, counted, link, note, number, section, table, text
from haywain.differences import differences
from haywain.ledger.ledger import Ledger
from haywain.ledger.queries import Selection
from haywain.record import Record
from haywain.xml import Element

COMPARED = 1_000
FIELDS, EXAMPLES, LISTED = 40, 3, 10  # the most that are shown


class Since(NamedTuple):
    revision: int  # narrows the query, which would otherwise scan the whole ledger
    run: int

    @classmethod
    def last_harvest(cls, ledger: Ledger, before: int) -> "Since":
        return cls(0, max((summary["run"] for summary in ledger.summaries(before, 1)), default=0))


def changes_section(ledger: Ledger, since: Since) -> Element:
    if since.run:
        parts = [
            *_changed(ledger, ledger.select.changed_after(*since, "changed").keys()),
            *_listed(ledger, "New", ledger.select.changed_after(*since, "new")),
            *_listed(ledger, "Deleted or newly excluded", ledger.select.changed_after(*since, "deleted")),
        ]
    else:
        parts = [*_listed(ledger, "New", ledger.select.live(), ledger.live_count)]
    return section("changes", "Changes since the last run", *parts or [note("No record changed.")])


def records_by_key(ledger: Ledger, keys: list[int], *, earlier: bool = False) -> dict[int, Record]:
    found: dict[int, Record] = {}
    for entries in ledger.select.with_keys(keys):
        records = ledger.records(entries, earlier=earlier)
        found |= {entry.key: records[entry.id] for entry in entries if entry.id in records}
    return found


def _listed(ledger: Ledger, heading: str, chosen: Selection, count: int = 0) -> Iterator[Element]:
    if not (count := count or chosen.count()):
        return
    records = records_by_key(ledger, chosen.first(min(count, LISTED)).keys()).values()
    items = [E.li(text(record.title or "", 120), " ", E.small(link(record.id))) for record in records]
    if count > len(items):
        items.append(E.li(E.small(f"and {count - len(items):,} more")))
    yield E.details(E.summary(f"{heading}: {counted(count, 'record')}"), E.ul(*items))


def _changed(ledger: Ledger, keys: list[int]) -> Iterator[Element]:
    if not keys:
        return
    compared = keys[:: 1 + (len(keys) - 1) // COMPARED]
    before, after = records_by_key(ledger, compared, earlier=True), records_by_key(ledger, compared)
    by_field = defaultdict(list)
    for key, record in before.items():
        found = differences(record, after[key])
        if len(found) > 1:
            found.pop("structure", None)  # the same change again, as XML
        for own in found.keys() & {"title", "date", "url"}:
            if found.get(f"fields.{own}") == tuple(value and [value] for value in found[own]):
                del found[f"fields.{own}"]
        for name, (old, new) in (found or {"(MODS only)": (None, None)}).items():
            field = name.removeprefix("fields.")
            by_field[name if field == name else column_name(field)].append((record.id, old, new))
    rows = [
        [text(name, 100), number(len(found)), E.td(*[_example(name, *one) for one in found[:EXAMPLES]])]
        for name, found in sorted(by_field.items(), key=lambda pair: (-len(pair[1]), pair[0]))[:FIELDS]
    ]
    if len(compared) < len(keys):
        yield note(f"Counted in a sample of {len(compared):,} of the {len(keys):,} changed records.")
    yield table("changes", ["Field", "#Records", "Before and after"], rows)
    if len(by_field) > FIELDS:
        yield note(f"Not shown: {counted(len(by_field) - FIELDS, 'more field')}.")


def _example(field: str, id: str, before: Any, after: Any) -> Element:
    old, new = _as_text(before), _as_text(after)
    if (same := len(commonprefix([old, new]))) > 100:  # noqa: RUF071
        old, new = f"…{old[same - 40 :]}", f"…{new[same - 40 :]}"
    shown = [
        E(tag, text(value, 200, field=field)) if value else E.small("nothing")
        for tag, value in (("del", old), ("ins", new))
    ]
    return classed("p", "change", *([shown[0], " → ", shown[1]] if old or new else []), E.small(link(id)))


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return " | ".join(map(_as_text, value))
    return value if isinstance(value, str) else orjson.dumps(value).decode() if value else ""
