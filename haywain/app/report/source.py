"""output/SOURCE/report.html. Its parts are cached as data, and only outdated ones are made again."""

from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from filelock import FileLock, Timeout

from haywain.app.inspection.stored import last_problems
from haywain.app.report.changed import Since, changes_section
from haywain.app.report.common import common_sections
from haywain.app.report.contents import content_sections
from haywain.app.report.markup import E, classed, link, page, render, text
from haywain.app.report.objects import object_sections
from haywain.app.report.outcome import history_sections, problem_sections, repair_sections, verdict_section
from haywain.files import replacing
from haywain.ledger.ledger import Mark
from haywain.ledger.published import Published
from haywain.run import PUBLISH_LOCK, Run
from haywain.verdict import Summary, last_summary
from haywain.xml import Element
from nodes.load.published import has_view

FILE_NAME = "report.html"
_CACHE_NAME = ".report.json"


class _Report(msgspec.Struct):
    """The parts of the page as HTML, and the state of the ledger that they show."""

    ledger: str = ""
    mark: Mark = (0, 0)
    revision: int = 0
    run: int = 0
    verdict: str = ""
    changes: str = ""
    problems: str = ""
    objects: str = ""
    common: str = ""
    common_position: str = ""
    contents: str = ""
    duplicates: str = ""
    history: str = ""


def write_report(run: Run[Any], summary: Summary) -> None:
    """Call it under the publish lock, after run.json and problems.jsonl are written."""
    ledger, source, report = run.ledger, run.source, _load(run.folder)
    identity, revision = ledger.identity, ledger.revision
    is_same = report.ledger == identity and ledger.continues(report.mark)
    since = Since(report.revision, report.run) if is_same else None
    if has_changed := not since or since.revision != revision:
        report.contents = render(*content_sections(ledger))
    if has_changed or summary.run == run.number:
        report.changes = render(changes_section(ledger, since or Since.last_harvest(ledger, run.number)))
    origin = link(source.url[0] if source.url else source.path or "pushed")
    footer = classed(
        "footer", "note", E.a("All sources", href="../index.html"), f" · {source.type} · ", origin
    )
    report.verdict = render(verdict_section(summary))
    report.problems = render(*problem_sections(last_problems(run.folder)), *repair_sections(summary))
    view = Published(ledger)
    if (position := view.state if has_view(run) else "") != report.common_position or not is_same:
        report.common, report.common_position = position and render(*common_sections(view)), position
    report.objects = render(*object_sections(ledger))
    report.history = render(*history_sections(ledger, summary), footer)
    report.ledger, report.revision, report.run = identity, revision, run.number
    report.mark = ledger.history_mark()
    _write(run.folder, report)


def refresh_report(folder: Path, summary: Summary, duplicates: str) -> None:
    """Other sources' runs change the duplicates, and a run that fails early writes only run.json."""
    path, cached = folder / FILE_NAME, _load(folder)
    is_outdated = not path.exists() or path.stat().st_mtime_ns < (folder / "run.json").stat().st_mtime_ns
    if is_outdated or (cached.verdict and cached.duplicates != duplicates):
        # A run that holds the lock refreshes the report itself when it ends.
        with suppress(Timeout), FileLock(folder / PUBLISH_LOCK, blocking=False):
            report = _load(folder)
            report.verdict = render(verdict_section(last_summary(folder) or summary))
            report.duplicates = duplicates
            _write(folder, report)


def source_link(name: str, root: str = "") -> Element:
    element: Element = E.a(text(name), href=f"{root}{quote(name)}/{FILE_NAME}")
    return element


def _load(folder: Path) -> _Report:
    with suppress(FileNotFoundError, ValueError):
        return msgspec.json.decode((folder / _CACHE_NAME).read_bytes(), type=_Report)
    return _Report()


def _write(folder: Path, report: _Report) -> None:
    parts = (
        report.verdict,
        report.changes,
        report.problems,
        report.objects,
        report.common,
        report.contents,
        report.duplicates,
        report.history,
    )
    with replacing(folder / FILE_NAME, durable=False) as file:
        file.write(page(folder.name, "\n".join(parts)))
    with replacing(folder / _CACHE_NAME, durable=False) as file:
        file.write(msgspec.json.encode(report))
