"""output/SOURCE/report.html. It is kept in parts, and a part that still holds is not made again."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import FileLock, Timeout

from haywain.app.inspection.stored import last_problems
from haywain.app.report.changed import Since, changes_section
from haywain.app.report.contents import content_sections
from haywain.app.report.markup import E, classed, link, page, render, text
from haywain.app.report.outcome import history_sections, problem_sections, repair_sections, verdict_section
from haywain.files import replacing
from haywain.run import PUBLISH_LOCK, Run
from haywain.verdict import Summary
from haywain.xml import Element

FILE_NAME = "report.html"

_PARTS = ("verdict", "changes", "problems", "contents", "duplicates", "history", "basis")
_BETWEEN = "\n<!-- part -->\n"  # harvested text cannot hold this, since its < is escaped
_BASIS = re.compile(r"<!-- ledger (\w+), revision (\d+), run (\d+) -->").fullmatch


def write_report(run: Run[Any], summary: Summary) -> None:
    """After run.json and problems.jsonl, and under the publish lock."""
    ledger, source = run.ledger, run.source
    parts, which, revision = _read(run.folder), ledger.identity, ledger.revision
    basis = _BASIS(parts["basis"])
    since = Since(int(basis[2]), int(basis[3])) if basis and basis[1] == which else None
    if moved := not since or since.revision != revision:
        parts["contents"] = render(*content_sections(ledger))
    if moved or summary.run == run.number:
        parts["changes"] = render(changes_section(ledger, since or Since.last_harvest(ledger, run.number)))
    origin = link(source.url[0] if source.url else source.path or "pushed")
    footer = classed(
        "footer", "note", E.a("All sources", href="../index.html"), f" · {source.type} · ", origin
    )
    parts["verdict"] = render(verdict_section(summary))
    parts["problems"] = render(*problem_sections(last_problems(run.folder)), *repair_sections(summary))
    parts["history"] = render(*history_sections(ledger, summary), footer)
    parts["basis"] = f"<!-- ledger {which}, revision {revision}, run {run.number} -->"
    _write(run.folder, parts)


def refresh_report(folder: Path, summary: Summary, duplicates: str) -> None:
    """Other sources' runs change the duplicates, and a run that fails early writes run.json alone."""
    path, fresh = folder / FILE_NAME, {}
    if not path.exists() or path.stat().st_mtime_ns < (folder / "run.json").stat().st_mtime_ns:
        fresh["verdict"] = render(verdict_section(summary))
    if _read(folder)["duplicates"] != duplicates:
        fresh["duplicates"] = duplicates
    if fresh:
        # A run that holds the lock comes here itself when it ends.
        with suppress(Timeout), FileLock(folder / PUBLISH_LOCK, blocking=False):
            _write(folder, _read(folder) | fresh)


def source_link(name: str, root: str = "") -> Element:
    element: Element = E.a(text(name), href=f"{root}{quote(name)}/{FILE_NAME}")
    return element


def _read(folder: Path) -> dict[str, str]:
    with suppress(FileNotFoundError, ValueError):
        return dict(
            zip(_PARTS, (folder / FILE_NAME).read_bytes().decode().split(_BETWEEN)[1:-1], strict=True)
        )
    return dict.fromkeys(_PARTS, "")


def _write(folder: Path, parts: dict[str, str]) -> None:
    with replacing(folder / FILE_NAME, durable=False) as file:
        file.write(page(folder.name, _BETWEEN.join(["", *map(parts.__getitem__, _PARTS), ""])))
