"""Brings the source's files up to date with its ledger, or says how they differ from it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from haywain import plugins
from haywain.folders import Change
from haywain.node import F, once
from haywain.run import Run

Check = Callable[[Run[Any]], Iterator[str]]


def checked_by(check: Check) -> Callable[[F], F]:
    """Gives an export its check, which writes nothing and yields a sentence for each file that differs."""

    def mark(export: F) -> F:
        vars(export)["check"] = check
        return export

    return mark


def write_exports(run: Run[Any], *, thorough: bool = False) -> None:
    """With `thorough`, as under --full, exports compare their content, and trust no size or time."""
    run.ledger.flush()  # no file may tell of what the ledger could still lose
    options = run.options
    with run.publishing:
        run.options = replace(options, full=options.full or thorough)
        try:
            for write in _exports_of(run):
                write(run)
        finally:
            run.options = options


def export_differences(run: Run[Any]) -> Iterator[str]:
    with run.publishing:
        for write in _exports_of(run):
            if check := getattr(write, "check", None):
                yield from check(run)


def describe_differences(folder: Path, changes: Iterable[Change]) -> Iterator[str]:
    for name, content in changes:
        fault = "differs from the ledger" if (folder / name).exists() else "is missing"
        yield f"{folder.name}/{name} {'belongs to no live record' if content is None else fault}."


def note_repair(run: Run[Any], name: str) -> None:
    run.result.messages.append(f"{name} had been damaged or edited, and was written again.")


def _exports_of(run: Run[Any]) -> list[Callable[[Run[Any]], None]]:
    names = [name for name in run.source.load if name not in run.workspace.repositories]
    chosen = [plugins.load("exports", name) for name in names if name in plugins.names("exports")]
    return [*plugins.load("pipelines", run.source.type).exports, *chosen]


export = once({"export": write_exports})
