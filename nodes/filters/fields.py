"""Notices that a field by which a filter or rule keeps records out has been renamed or dropped."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec
from msgspec.structs import replace

from haywain.batch import NOT_INCLUDED, Entry, Item
from haywain.errors import RecordError
from haywain.ledger.relations import Relations
from haywain.record import Record, decode
from haywain.run import Run
from nodes.filters.rules import excludes_by, has_excluded_value, values_of
from nodes.filters.withholding import FLAGS, Withholding, has_column, may_have_flag

_NOTE = "filter fields"


class _Field(msgspec.Struct):
    """What the records have shown of one such field."""

    first_run: int
    key: str = ""  # the flag, or key of the rules, that it fills; none for a name in the filters
    others: set[str] = set()  # fields that are not this one renamed: they came beside it, or in the first run
    was_present: bool = False
    is_missed: bool = False  # since then new input has lacked it, and no record is known to have it still
    listed_since: int = 0  # the last harvest that missed it did not find the records that were listed earlier


class FilterFields:
    """For the records of one batch."""

    def __init__(self, run: Run[Any]) -> None:
        self._run, self._fields, self._withholding = run, _load(run), Withholding(run.source)

    def watch(self, item: Item) -> bool:
        return bool(self._fields or self._withholding.keys or may_have_flag(item))

    def observe(self, item: Item, record: Record) -> None:
        run = self._run
        for name, key in self._withholding.fields_of(item, record, self._fields):
            self._fields[name] = _Field(run.number, key)
        for name, field in self._fields.items():
            if is_present := any(values_of(record, name)) or bool(field.key and has_column(item, name)):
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
        exclude = self._run.source.exclude
        for name, field in self._fields.items():
            for other in sorted(record.fields.keys() - field.others) if field.key or name in exclude else ():
                values = record.fields[other]
                if not field.key:
                    is_unwanted = has_excluded_value(values, exclude[name])
                elif other in self._fields and self._fields[other].key == field.key:
                    continue  # the rules see it
                else:
                    is_unwanted = self._withholding.would_withhold(record, name, field.key, values)
                if is_unwanted:
                    raise RecordError(
                        "FIELD_RENAMED",
                        f"It has no '{name}', but its new field '{other}' has a value that would keep it "
                        f"out. If that is the same field, {_remedy(self._run, name, field)}; if not, "
                        f"{_accept(self._run)}.",
                    )

    def save(self) -> None:
        """Call before storing the records."""
        if self._fields:
            _save(self._run, self._fields)


def check_missed_fields(run: Run[Any], *, is_replay: bool = False) -> None:
    """Once all input is stored. The run falls short if no record has a filter's field any more."""
    fields = _load(run)
    for name, field in list(fields.items()):
        if not field.is_missed:
            continue
        if not is_replay:
            field.listed_since = run.result.listed_since or (run.first_run if run.result.causes else 0)
        if name in run.result.filter_fields or any(_has_field(run, name, field.listed_since)):
            field.is_missed, field.listed_since = False, 0
        elif field.key and (run.options.accept_deletions or _has_successor(name, fields)):
            del fields[name]
        elif run.options.accept_deletions:
            field.is_missed = field.was_present = False
        else:
            run.fall_short(
                f"Records used to have the field '{name}' that {_role(run, name, field)}, and none that was "
                "read has it, so new and changed records are held. If it was renamed, "
                f"{_remedy(run, name, field)}; if it is rightly empty, {_accept(run)}."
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


def _has_successor(name: str, fields: dict[str, _Field]) -> bool:
    """Whether the rules get the same key from a field that has never come beside this one."""
    field = fields[name]
    return any(one.key == field.key and other not in (name, *field.others) for other, one in fields.items())


def _remedy(run: Run[Any], name: str, field: _Field) -> str:
    if field.key:
        return "give it its old name" + ("" if field.key in FLAGS else ", or map the new one under `mods`")
    return f"correct `{_filter(run, name)}`"


def _role(run: Run[Any], name: str, field: _Field) -> str:
    return "can withhold them" if field.key else f"`{_filter(run, name)}` names"


def _filter(run: Run[Any], name: str) -> str:
    return "exclude" if name in run.source.exclude else "include"


def _accept(run: Run[Any]) -> str:
    return f"run `haywain run {run.source.name} --accept-deletions`"


def _load(run: Run[Any]) -> dict[str, _Field]:
    names = [*run.source.include, *run.source.exclude]
    noted = msgspec.convert(run.ledger.note(_NOTE, {}), dict[str, _Field])
    keys = (*FLAGS, *Withholding(run.source).keys)
    named = {name: replace(noted.get(name) or _Field(run.number), key="") for name in names}
    return {name: field for name, field in noted.items() if field.key in keys} | named


def _save(run: Run[Any], fields: dict[str, _Field]) -> None:
    if (note := msgspec.to_builtins(fields, order="sorted")) != run.ledger.note(_NOTE, {}):
        with run.ledger.deferred_commit():
            run.ledger.save_notes({_NOTE: note})
