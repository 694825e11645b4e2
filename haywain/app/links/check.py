"""Checks the links of many sources side by side, and writes each one's links.jsonl."""

import heapq
import os
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

import click
import orjson
from filelock import FileLock, Timeout
from xxhash import xxh3_64_intdigest

from haywain.app.inspection.ledgers import describe_edited, is_edited, latest_ledger
from haywain.app.links.answers import links_of
from haywain.app.links.probe import BROKEN, OK, UNKNOWN, Prober
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.errors import ConfigError
from haywain.files import replacing
from haywain.http.hosts import Hosts
from haywain.ledger.ledger import Ledger
from haywain.ledger.links import Answer, Links
from haywain.metadata.common import Common
from haywain.parallel import in_parallel
from haywain.progress import printable
from haywain.schedule import GRACE, SOURCES_AT_ONCE, sigterm_as_ctrl_c
from haywain.verdict import INTERRUPTED, explain
from nodes.load.published import common_records

FILE_NAME = "links.jsonl"
DAY = 24 * 3600
RESUMED_FOR = 30 * DAY


@dataclass
class LinkCheck:
    workspace: Workspace
    sample: int | None  # records of each source
    max_age: float  # days for which a link that worked is not asked about again
    _cancelled: threading.Event = field(default_factory=threading.Event)

    def run(self, sources: list[Source]) -> int:
        """Prints a line for each source, and returns the exit code."""
        hosts, code = Hosts(self.workspace.output), 0
        for source in self.workspace.sources.values():  # a link may lead to another source's host
            for url in source.url:
                hosts.at(url, source)
        pool = ThreadPoolExecutor(SOURCES_AT_ONCE)
        names = {pool.submit(self._check, source, hosts): source.name for source in sources}
        try:
            with sigterm_as_ctrl_c():
                for done in as_completed(names):
                    if error := done.exception():
                        line, own = explain(error), 2 if isinstance(error, ConfigError) else 1
                    else:
                        line, own = done.result()
                    click.echo(printable(f"{names[done]}: {line}"), err=bool(error))
                    code = max(code, own)
        except KeyboardInterrupt:
            self._cancelled.set()
            pool.shutdown(wait=False, cancel_futures=True)
            click.echo("Interrupted; run the same command again to go on from here.", err=True)
            if wait([one for one in names if not one.cancelled()], GRACE).not_done:
                os._exit(INTERRUPTED)  # stuck, as in connecting, and Python would wait for it
            return INTERRUPTED
        pool.shutdown()
        return code

    def _check(self, source: Source, hosts: Hosts) -> tuple[str, int]:
        folder, prober = (
            self.workspace.output / source.name,
            Prober(self.workspace, source, hosts, self._cancelled),
        )
        try:
            with (
                latest_ledger(self.workspace, source) as ledger,
                FileLock(folder / ".links.lock", blocking=False),
            ):
                if is_edited(self.workspace, source, ledger):
                    click.echo(describe_edited([source.name]), err=True)
                asked = self._ask(ledger, source, prober)
                counts = _write_failures(ledger, _records(ledger, source), folder / FILE_NAME)
        except Timeout:
            return "Its links are being checked already; wait for that to end.", 1
        return _summary(counts, asked, folder / FILE_NAME)

    def _ask(self, ledger: Ledger, source: Source, prober: Prober) -> int:
        """Each answer is saved as it comes. The note stays until the end, for the same command to resume."""
        note, now, links = f"links.began.{self.sample or 'all'}.{self.max_age:g}", time.time(), Links(ledger)
        began = max(ledger.note(note, now), now - RESUMED_FOR)
        ledger.save_notes({note: began})
        oldest = min(began, now - self.max_age * DAY)
        # How recent an answer must be to stand. A failure is asked about again, in case it is mended.
        since = {OK: oldest} | dict.fromkeys(BROKEN, began) | dict.fromkeys(UNKNOWN, now)
        records: Iterable[Common] = _records(ledger, source)
        if self.sample:  # by a hash, so that it is unbiased, and the same when it is resumed
            records = heapq.nsmallest(
                self.sample, records, key=lambda one: xxh3_64_intdigest(one.id.encode())
            )
        under_way: set[tuple[str, str]] = set()

        def due() -> Iterator[tuple[str, str]]:
            for chunk in links_of(links, records):
                stale = (
                    one for one in chunk if not one.answer or one.answer.checked < since[one.answer.result]
                )
                keys = [
                    key for key in dict.fromkeys((one.url, one.kind) for one in stale) if key not in under_way
                ]
                under_way.update(keys)
                yield from keys

        def ask(key: tuple[str, str]) -> Answer:
            links.save(answer := prober.ask(*key))
            return answer

        asked = 0
        try:
            for answer in in_parallel(ask, due(), 2 * source.lanes):  # pages and images may have a host each
                under_way.discard((answer.url, answer.kind))
                asked += 1
        finally:
            links.flush()
        if not self.sample:
            links.forget_before(oldest)  # no record has those links any more
        ledger.save_notes({note: None})
        return asked


def _records(ledger: Ledger, source: Source) -> Iterator[Common]:
    return (checked.common for checked in common_records(ledger, source))


def _write_failures(ledger: Ledger, records: Iterable[Common], path: Path) -> Counter[str | None]:
    """Returns how many links have each result, or none."""
    counts: Counter[str | None] = Counter()
    with replacing(path, durable=False) as file:
        for record, kind, url, answer in chain.from_iterable(links_of(Links(ledger), records)):
            counts[answer.result if answer else None] += 1
            if answer and answer.result != OK:
                line = {
                    "id": record.id,
                    "url": url,
                    "status": answer.status,
                    "result": answer.result,
                    "kind": kind,
                    "detail": answer.detail,
                    "checked": datetime.fromtimestamp(int(answer.checked), UTC),
                }
                file.write(orjson.dumps(line, option=orjson.OPT_UTC_Z | orjson.OPT_APPEND_NEWLINE))
    return counts


def _summary(counts: Counter[str | None], asked: int, path: Path) -> tuple[str, int]:
    if not counts:
        return "Its records have no links.", 0
    broken, unknown = (sum(counts[result] for result in results) for results in (BROKEN, UNKNOWN))
    parts = {
        "working": counts[OK],
        "broken": broken,
        "could not be checked": unknown,
        "not checked": counts[None],
    }
    line = ", ".join(f"{count:,} {words}" for words, count in parts.items() if count)
    line = f"{line} ({asked:,} asked now)."
    return (f"{line} See {path}", 1) if broken or unknown else (line, 0)
