"""Whether `fields`, `include` and `exclude` name anything that the source's records have.

A run may bring only a few records, so the ledger keeps what all have shown, for each mapping that made some.
"""

from collections.abc import Iterator
from typing import Any

import msgspec

from haywain.config.source import Source
from haywain.field_names import is_name_of, near_spelling
from haywain.run import Run

_NOTE = "field usage"


class Usage(msgspec.Struct, omit_defaults=True):
    """What some records have shown."""

    filters: list[dict[str, list[str]]] = []  # the `include` and `exclude` that they went through
    fields: set[str] = set()  # the names that they had by then
    selectors: dict[str, bool] = {}  # whether each under `fields` has found anything
    prefixes: dict[str, bool] = {}  # whether each of the XPath prefixes had a meaning in any of them

    def add(self, other: "Usage") -> None:
        self.fields |= other.fields
        for ours, theirs in ((self.selectors, other.selectors), (self.prefixes, other.prefixes)):
            ours.update({name: found or ours.get(name, False) for name, found in theirs.items()})

    def unknown_names(self) -> Iterator[tuple[str, str, str | None]]:
        """The key, name and near spelling of each filter on a field that no record has."""
        known = frozenset([*self.fields, *self.selectors])
        for key, rules in zip(("include", "exclude"), self.filters if self.fields else (), strict=False):
            for name in rules:
                if not any(is_name_of(name, field) for field in known):
                    yield key, name, near_spelling(name, known)

    def mistakes(self) -> Iterator[str]:
        for key, name, meant in self.unknown_names():
            if meant:
                yield f"No record has the field '{name}' that `{key}` names. Did you mean '{meant}'?"
        for prefix, is_declared in self.prefixes.items():
            if not is_declared:
                yield f"No record declares the prefix '{prefix}' that `fields` uses; add it to `namespaces`."


def save_usage(run: Run[Any], usage: Usage) -> None:
    """Call before storing the records that it tells of."""
    if run.result.has_saved_usage and usage == Usage():  # spares a plain source the wait for the ledger
        return
    run.result.has_saved_usage = True
    with run.ledger.deferred_commit():
        before, usages = run.ledger.note(_NOTE), _usages(run)
        if run.mapping not in usages:
            usages = {mapping: one for mapping, one in usages.items() if _has_records(run, mapping)}
            usages[run.mapping] = Usage(_filters(run.source))
        was_sound = not any(usages[run.mapping].mistakes())
        usages[run.mapping].add(usage)
        if (note := msgspec.to_builtins(usages, str_keys=True, order="sorted")) != before:
            run.ledger.save_notes({_NOTE: note})
    # Another process may be publishing, and must not meet these records. For pushes, their writer waits.
    if was_sound and not run.pushed and any(usages[run.mapping].mistakes()):
        run.ledger.flush()
        with run.publishing:
            pass


def why_not_to_publish(run: Run[Any]) -> list[str]:
    """Where the ledger may hold records that the config means to hide."""
    causes, filters = [], _filters(run.source)
    for mapping, usage in _usages(run).items():
        if mapping == run.mapping:
            causes += [
                f"{mistake} Nothing is published until that is corrected." for mistake in usage.mistakes()
            ]
        elif ((filters and usage.filters != filters) or any(usage.mistakes())) and _has_records(run, mapping):
            causes.append(
                "Some records have not been through the present `fields` and filters, so nothing is "
                f"published; run `haywain run {run.source.name} --offline`."
            )
    return list(dict.fromkeys(causes))


def idle_settings(run: Run[Any]) -> Iterator[str]:
    """These may be mistakes, or may wait for records that are yet to come."""
    yield from run.transforms.notices
    usage = _usages(run).get(run.mapping, Usage())
    for key, name, meant in usage.unknown_names():
        if not meant:
            yield f"No record has the field '{name}' that `{key}` names; check its spelling."
    for name, has_found in usage.selectors.items():
        if not has_found:
            yield f"'{name}: {run.source.fields[name]}' under `fields` matches nothing in any record."


def _usages(run: Run[Any]) -> dict[int, Usage]:
    return msgspec.convert(run.ledger.note(_NOTE, {}), dict[int, Usage], str_keys=True)


def _filters(source: Source) -> list[dict[str, list[str]]]:
    return [source.include, source.exclude] if source.include or source.exclude else []


def _has_records(run: Run[Any], mapping: int) -> bool:
    return bool(run.ledger.select.mapped_by(mapping).first(1).count())
