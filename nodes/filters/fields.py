"""Notices that a field which a filter names has been renamed or dropped."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec

from haywain.batch import NOT_INCLUDED, Entry, Item
from haywain.errors import RecordError
from haywain.ledger.relations import Relations
from haywain.record import Record, decode
from haywain.run import Run
from nodes.filters.rules import excludes_by, has_excluded_value, values_of

_NOTE = "filter fields"


class _Field(msgspec.Struct):
    """What the records have shown of one name in the filters."""

    first_run: int
    others: set[str] = set()  # fields that are not this one renamed: they came beside it, or in the first run
    was_present: bool = False
    is_missed: bool = False  # since then new input has lacked it, and no record is known to have it still
    listed_since: int = 0  # the last harvest that missed it did not find the records that were listed earlier


class FilterFields:
    """For the records of one batch."""

    def __init__(self, run: Run[Any]) -> None:
        self._run, self._fields = run, _load(run)

    def observe(self, item: Item, record: Record) -> None:
        run = self._run
        for name, field in self._fields.items():
            if is_present := any(values_of(record, name)):
                field.was_present = True
                if not item.replayed:
                    run.result.filter_fields.add(name)
            elif field.was_present and field.first_run < run.number and not item.pushed:
                item.is_unjudged = field.is_missed = True
            if is_present or field.first_run == run.number or run.options.accept_deletions:
                odd = () if is_present or run.options.accept_deletions else item.odd_fields
                field.others.update(record.fields.keys() - odd)

    def refuse_renamed(self, record: Record) -> None:
        """Where a source sends only changes, its older records go on having the field by its old name."""
        for name, patterns in self._run.source.exclude.items():
            for other in sorted(record.fields.keys() - self._fields[name].others):
                if has_excluded_value(record.fields[other], patterns):
                    raise RecordError(
                        "FIELD_RENAMED",
                        f"It has no '{name}', but its new field '{other}' has a value that `exclude` names. "
                        f"Name that field under `exclude` or, to publish it, {_accept(self._run)}.",
                    )

    def save(self) -> None:
        """Call before storing the records."""
        if self._fields:
            _save(self._run, self._fields)


def check_missed_fields(run: Run[Any], *, is_replay: bool = False) -> None:
    """Once all input is stored. The run falls short if no record has a filter's field any more."""
    fields = _load(run)
    for name, field in fields.items():
        if not field.is_missed:
            continue
        if not is_replay:
            field.listed_since = run.result.listed_since or (run.first_run if run.result.causes else 0)
        if name in run.result.filter_fields or any(_has_field(run, name, field.listed_since)):
            field.is_missed, field.listed_since = False, 0
        elif run.options.accept_deletions:
            field.is_missed = field.was_present = False
        else:
            key = "exclude" if name in run.source.exclude else "include"
            run.fall_short(
                f"Records used to have the field '{name}' that `{key}` names, and none that was read has it, "
                f"so new and changed records are held. If it was renamed, correct `{key}`; if it is rightly "
                f"empty, {_accept(run)}."
            )
    _save(run, fields)


def missed_fields(run: Run[Any]) -> set[str]:
    return {name for name, field in _load(run).items() if field.is_missed}


def judged(run: Run[Any], items: list[Item]) -> list[Item]:
    """Those of these held changes that no missing field would have decided."""
    if not (missed := missed_fields(run)):
        return items
    is_include_idle = not missed.isdisjoint(run.source.include)
    return [one for one in items if not (one.output or (is_include_idle and one.reason == NOT_INCLUDED))]


def _has_field(run: Run[Any], name: str, since: int) -> Iterator[bool]:
    """Whether each record that the source still has, in its latest version, has the field."""
    ledger, select = run.ledger, run.ledger.select
    for chunk in chain(select.excluded(), select.wanted()):
        entries = [one for one in chunk if one.listed >= since and not one.gone]
        held = ledger.held_items(one for one in entries if one.held)
        yield from (excludes_by(one.detail, name) for one in chain[Entry | Item](entries, held))
        latest = Relations(ledger).as_mapped(
            [one.id for one in entries if one.state == "ok" and not one.held]
        )
        for output in chain(latest.values(), (one.output for one in held if one.output)):
            yield any(values_of(decode(*output), name))


def _accept(run: Run[Any]) -> str:
    return f"run `haywain run {run.source.name} --accept-deletions`"


def _load(run: Run[Any]) -> dict[str, _Field]:
    names = [*run.source.include, *run.source.exclude]
    noted = msgspec.convert(run.ledger.note(_NOTE, {}), dict[str, _Field]) if names else {}
    return {name: noted.get(name) or _Field(run.number) for name in names}


def _save(run: Run[Any], fields: dict[str, _Field]) -> None:
    if (note := msgspec.to_builtins(fields, order="sorted")) != run.ledger.note(_NOTE, {}):
        with run.ledger.deferred_commit():
            run.ledger.save_notes({_NOTE: note})
