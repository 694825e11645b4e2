"""What a run changed, field by field."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import msgspec

from haywain.ledger.ledger import Ledger
from haywain.ledger.objects import Objects
from haywain.record import Record
from haywain.run import Run


class Change(NamedTuple):
    id: str
    kind: str  # "create", "change" or "withdraw"
    title: str | None
    fields: dict[str, tuple[Any, Any]]  # before and after


def changes(ledger: Ledger, run: int) -> Iterator[Change]:
    for entries in ledger.select.changed_in(run):
        now, before = ledger.records(entries), ledger.records(entries, earlier=True)
        for entry in entries:
            record = now[entry.id]
            if entry.prior and entry.version:
                yield Change(entry.id, "change", record.title, differences(before[entry.id], record))
            else:
                yield Change(entry.id, "create" if entry.version else "withdraw", record.title, {})


def differences(before: Record, after: Record) -> dict[str, tuple[Any, Any]]:
    old, new = _flat(before), _flat(after)
    return {name: (old.get(name), new.get(name)) for name in old | new if old.get(name) != new.get(name)}


def describe_changes(run: Run[Any]) -> Iterator[str]:
    for change in changes(run.ledger, run.number):
        named = change.id + (f" ({change.title})" if change.title else "")
        if change.kind == "withdraw" and (pid := _merged_into(run.ledger, change.id)):
            yield f"would merge {named} into the record of {pid}"
        else:
            yield f"would {change.kind} {named}"
        yield from describe_fields(change.fields)


def describe_fields(fields: Mapping[str, tuple[Any, Any]]) -> Iterator[str]:
    for name, (before, after) in fields.items():
        yield f"    {name}: {_shown(before)} -> {_shown(after)}"


def _merged_into(ledger: Ledger, id: str) -> str | None:
    """The PID of its object, if this is an update that still holds, though it leaves the exports."""
    objects = Objects(ledger)
    update = objects.contributions([id]).get(id)
    if not (update and update.is_update) or update.pid in objects.withdrawn_elsewhere():
        return None
    return update.pid if ledger.entries([id])[id].state == "ok" else None


def _flat(record: Record) -> dict[str, Any]:
    values: dict[str, Any] = msgspec.to_builtins(record)
    return values | {f"fields.{name}": field for name, field in values.pop("fields").items()}


def _shown(value: Any) -> str:
    text = "(none)" if value is None else msgspec.json.encode(value).decode()
    return text if len(text) <= 200 else text[:200] + "…"
