"""Brings the source's files up to date with its ledger, or says how they differ from it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import Any

from haywain import plugins
from haywain.baseline import Baseline
from haywain.errors import ConfigError
from haywain.field_usage import why_not_to_publish
from haywain.folders import Change
from haywain.ledger.ledger import FILE_NAME
from haywain.node import F, once
from haywain.run import Run
from nodes.load.findings import check_findings, write_findings
from nodes.load.forgotten import describe_unconfirmed, shows_losses, unconfirmed
from nodes.load.offers import update_offers
from nodes.load.published import is_view_current, update_view

_WRITTEN = "exports written"

Check = Callable[[Run[Any]], Iterator[str]]
Count = Callable[[Run[Any]], tuple[int, int]]


def checked_by(check: Check) -> Callable[[F], F]:
    """Gives an export its check, which writes nothing and yields a sentence for each file that differs."""

    def mark(export: F) -> F:
        vars(export)["check"] = check
        return export

    return mark


def removed_by(remove: Callable[[Run[Any]], None]) -> Callable[[F], F]:
    """Gives an export the function that removes its files, and no others, once `load` no longer names it."""

    def mark(export: F) -> F:
        vars(export)["remove"] = remove
        return export

    return mark


def counted_by(count: Count) -> Callable[[F], F]:
    """Gives an export the function that says how many records it holds, and how many the ledger lacks."""

    def mark(export: F) -> F:
        vars(export)["count"] = count
        return export

    return mark


def write_exports(run: Run[Any], *, thorough: bool = False) -> None:
    """With `thorough`, as under --full, exports compare their content, and trust no size or time."""
    if causes := why_not_to_publish(run):
        raise ConfigError("\n".join(causes))
    run.ledger.flush()  # or it would hold the ledger while it waits for the lock
    options = run.options
    with run.publishing:
        if ids := unconfirmed(run):
            run.fall_short(f"The exports are left as they are. {describe_unconfirmed(run, ids)}")
        if ids or _would_lose_too_many(run):
            return
        _remove_unnamed(run)
        run.ledger.flush()  # no file may tell of what the ledger could still lose
        run.options = replace(options, full=options.full or thorough)
        try:
            update_view(run)
            update_offers(run)
            write_findings(run)
            for write in _exports_of(run):
                write(run)
        finally:
            run.options = options


def catch_up_view(run: Run[Any]) -> None:
    """For a command with no export step. An index must not run ahead of the files and of OAI-PMH."""
    if not is_view_current(run):
        write_exports(run)
        update_view(run)  # even where the guard leaves the files as they are


def export_differences(run: Run[Any]) -> Iterator[str]:
    with run.publishing:
        yield from check_findings(run)
        for write in _exports_of(run):
            if check := getattr(write, "check", None):
                yield from check(run)


def describe_differences(folder: Path, changes: Iterable[Change]) -> Iterator[str]:
    for name, content in changes:
        fault = "differs from the ledger" if (folder / name).exists() else "is missing"
        yield f"{folder.name}/{name} {'belongs to no live record' if content is None else fault}."


def _would_lose_too_many(run: Run[Any]) -> bool:
    """The guard, for records that only the exports have, since the ledger that wrote them is lost."""
    counts = [count(run) for write in _exports_of(run) if (count := getattr(write, "count", None))]
    size, unknown = max(counts, key=itemgetter(1), default=(0, 0))
    told = (
        f"{unknown:,} of the {size:,} exported records are unknown to the ledger, which may be lost or old, "
        "or have come back blank"
    )
    is_doubtful = Baseline(size).is_exceeded_by(unknown) or (unknown and not shows_losses(run))
    if is_doubtful and not run.options.accept_deletions:
        run.fall_short(
            f"{told}, so the exports are left as they are. Restore {FILE_NAME} from a backup or, to drop "
            f"those records, run `haywain run {run.source.name} --accept-deletions`."
        )
        return True
    run.result.messages += [f"{told}; they are dropped or replaced."] if unknown else []
    return False


def _exports_of(run: Run[Any]) -> list[Callable[[Run[Any]], None]]:
    chosen = [plugins.load("exports", name) for name in _named(run)]
    return [*plugins.load("pipelines", run.source.type).exports, *chosen]


def _named(run: Run[Any]) -> list[str]:
    names = plugins.names("exports") - run.workspace.repositories.keys()
    return [name for name in run.source.load if name in names]


def _remove_unnamed(run: Run[Any]) -> None:
    """An export that nothing updates would go on showing records that have been deleted or excluded."""
    installed, named = plugins.names("exports"), _named(run)
    if (written := run.ledger.note(_WRITTEN)) is None:  # 0.1.0 kept only a note for each
        written = [name for name in sorted(installed) if run.ledger.note(f"export.{name}")]
    for name in (name for name in written if name not in named):
        if name in installed and (remove := getattr(plugins.load("exports", name), "remove", None)):
            remove(run)
            outcome = "were removed"
        else:
            outcome = "are no longer updated; remove them"
        run.result.messages.append(f"`load` no longer names {name}, so its files {outcome}.")
    if run.ledger.note(_WRITTEN) != named:
        with run.ledger.deferred_commit():
            run.ledger.save_notes({_WRITTEN: named})


export = once({"export": write_exports})
