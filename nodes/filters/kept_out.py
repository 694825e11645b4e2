"""A record that was kept out does not come in merely because the field that kept it out has gone."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from haywain.batch import Entry, Item
from haywain.errors import RecordError
from haywain.field_names import is_name_of
from haywain.record import Record
from haywain.run import Run
from nodes.filters.rules import as_filtered, rules_met
from nodes.filters.withholding import FLAGS


class _Earlier(msgspec.Struct):
    """The version that was kept out. It is noted once another input replaces its own without coming in."""

    record: Record
    columns: tuple[str, ...] = ()  # of the table that the record came from last


class KeptOut:
    """For the changed records of one batch. Each is tried with the fields put back that it has lost."""

    def __init__(
        self,
        run: Run[Any],
        items: list[Item],
        kind: str,
        stored: Callable[[list[Entry]], dict[str, Record]],
        reasons: Callable[[Record], set[str]],
    ) -> None:
        """`stored` gives the records that entries have had so far, and `reasons` what keeps a record out."""
        self._run, self._reasons, self._note = run, reasons, f"{kind} version {{}}".format
        self._earlier: dict[str, _Earlier] = {}
        self._lost: dict[str, set[str]] = {}
        due = {item.id: item for item in items}
        entries = run.ledger.entries(due).values() if due and run.number > 1 else []
        self._noted = run.ledger.notes([self._note(entry.id) for entry in entries]) if entries else {}
        if run.options.accept_deletions or not entries:
            return
        changed = [one for one in entries if not due[one.id].replayed and due[one.id].digest != one.digest]
        self._earlier = {id: _Earlier(record) for id, record in stored(changed).items() if reasons(record)}
        for id, item in due.items():
            if noted := self._noted.get(self._note(id)):
                self._earlier[id] = msgspec.convert(noted, _Earlier)
            if id in self._earlier and not item.replayed:
                self._earlier[id].columns = item.columns

    def __contains__(self, id: str) -> bool:
        return id in self._earlier

    def observe(self, now: Record) -> None:
        if earlier := self._earlier.get(now.id):
            reasons = self._reasons
            if lost := (reasons(earlier.record) & reasons(_restored(now, earlier))) - reasons(now):
                self._lost[now.id] = lost
            else:
                del self._earlier[now.id]

    def refuse(self, id: str) -> None:
        """For an observed record that would come in."""
        if lost := self._lost.get(id):
            raise RecordError(
                "FIELD_GONE",
                f"It has lost the field that kept it out ({', '.join(sorted(lost))}), so it stays out. Have "
                "that field put back, or correct the source's settings if it was renamed. To publish the "
                f"record, run `haywain run {self._run.source.name} --accept-deletions`.",
            )

    def save(self) -> None:
        """Once every item has its result."""
        notes: dict[str, Any] = dict.fromkeys(self._noted)
        notes |= {self._note(id): msgspec.to_builtins(earlier) for id, earlier in self._earlier.items()}
        if notes:
            with self._run.ledger.deferred_commit():
                self._run.ledger.save_notes(notes)


def excluded_before(run: Run[Any], items: list[Item], map_input: Callable[[Item], Record]) -> KeptOut:
    """It observes records before transforms, since those are not run on old input."""

    def stored(entries: list[Entry]) -> dict[str, Record]:
        records = {}
        for item in run.ledger.items(one for one in entries if one.reason == "EXCLUDED_BY_RULE"):
            with suppress(Exception):  # the guard still counts it
                records[item.id] = as_filtered(map_input(item), item)
        return records

    exclude = run.source.exclude
    return KeptOut(run, items if exclude else [], "excluded", stored, lambda one: rules_met(one, exclude))


def _restored(now: Record, earlier: _Earlier) -> Record:
    """An empty cell is not a lost field."""

    def is_column(name: str) -> bool:
        return any(is_name_of(column, name) for column in earlier.columns)

    was = earlier.record
    if was.inactive and earlier.columns and not any(map(is_column, FLAGS)):
        now = replace(now, inactive=True)
    lost = {name: one for name, one in was.fields.items() if not (now.fields.get(name) or is_column(name))}
    # A value that has moved to a field which the record did not have is lost to its old field too.
    moved = {text for name, texts in now.fields.items() if name not in was.fields for text in texts}
    for name, texts in was.fields.items() if moved else ():
        if name not in lost and (gone := [one for one in texts if one in moved]):
            lost[name] = [*now.fields.get(name, ()), *gone]
    if not lost:
        return now
    own = {name: getattr(now, name) or getattr(was, name) for name in ("title", "url", "date")}
    return replace(now, fields=now.fields | lost, **own)
