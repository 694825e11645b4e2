"""Keeps the search index up with the config and the ledgers, in a thread of its own."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from haywain.app.browse.documents import document_of
from haywain.app.browse.index_file import IndexFault, IndexFile
from haywain.app.browse.ledgers import current_ledger
from haywain.app.browse.live_config import LiveConfig
from haywain.app.browse.search import Query, Results, search
from haywain.app.inspection.ledgers import was_harvested
from haywain.bookmark import path_of
from haywain.code_digest import files_digest
from haywain.config.source import Source
from haywain.files import file_signature
from haywain.ledger.ledger import FILE_NAME, Ledger
from haywain.ledger.queries import CHUNK
from haywain.ledger.search import Document, Progress
from haywain.metadata.rights_agreement import today
from haywain.record import decode
from haywain.verdict import explain
from nodes.filters.checker import Checker
from nodes.load.published import licence_starts, view_settings

T = TypeVar("T")

POLL = 2  # seconds between looks, when no page asks for one
PATIENCE = 1  # seconds that a page waits for the index to catch up
TURN = 1  # seconds for one source, so that a large one does not hold up the others
CLOCK_STEP = 2  # seconds; within these, a file may change again without a new modification time

_CODE = files_digest([Path(__file__).with_name(name) for name in ("documents.py", "words.py")])


class Coverage(NamedTuple):
    """How much of the workspace the results of a search stand for."""

    is_current: bool
    indexed: int
    expected: int
    faults: list[str]


class Indexer:
    def __init__(self, config: Path) -> None:
        self.config = LiveConfig(config)
        self._workspace = self.config.workspace()  # as of the latest round
        self._file = IndexFile(self._workspace.output)
        self._checkers: dict[str, tuple[Checker, str]] = {}
        self._faults: dict[str, str] = {}  # by source; "" for those of the index
        self._expected: dict[str, int] = {}  # live records, by source
        self._unchanged: dict[str, list[Any]] = {}  # what each source that needs no work looked like
        # The C allocator keeps each thread's freed memory apart, so one thread does all the searching.
        self._searcher = ThreadPoolExecutor(1)
        self._condition = threading.Condition()
        self._asked = self._answered = 0  # pages ask for a round, and a round answers those before it
        self._current_in = 0  # the opening of the index that the last round left current, if any

    def start(self) -> None:
        threading.Thread(target=self._keep_up, daemon=True).start()

    def _refresh(self) -> bool:
        """Waits briefly for a round that begins after this call. Returns whether one has ended."""
        with self._condition:
            ticket = self._asked = self._asked + 1
            self._condition.notify_all()
            return self._condition.wait_for(lambda: self._answered >= ticket, PATIENCE)

    def search(self, query: Query) -> tuple[Results, Coverage]:
        return _with_second_try(lambda: self._searcher.submit(self._search, query, self._refresh()).result())

    def _search(self, query: Query, is_fresh: bool) -> tuple[Results, Coverage]:
        with self._file.use() as index:
            faults, known = dict(self._faults), self._workspace.sources
            sources = [name for name in known if name in index.columns and name not in faults]
            coverage = Coverage(
                is_fresh and self._current_in == self._file.openings,
                sum(map(index.count, sources)),
                sum(self._expected.get(name, 0) for name in known if name not in faults),
                [*self.config.faults, *faults.values()],
            )
            return search(index, sources, query), coverage

    def _keep_up(self) -> None:
        while True:
            ticket, began = self._asked, time.monotonic()
            try:
                self._current_in = _with_second_try(self._round)
                self._faults.pop("", None)
            except Exception as error:
                self._current_in, self._faults[""] = 0, explain(error)
            with self._condition:
                # After a short round that left work, the next may finish it while the page still waits.
                if self._current_in or "" in self._faults or time.monotonic() > began + TURN:
                    self._answered = ticket
                    self._condition.notify_all()
                if self._current_in or "" in self._faults:
                    self._condition.wait_for(lambda: self._asked > self._answered, POLL)

    def _round(self) -> int:
        """Gives each source a turn. If that leaves no work, it returns the number of the index's opening."""
        if (workspace := self.config.workspace()) is not self._workspace:
            self._workspace, self._checkers, self._current_in = workspace, {}, 0
        sources = [one for one in workspace.sources.values() if was_harvested(workspace, one)]
        kept = {source.name for source in sources} | workspace.invalid.keys()  # until the entry is mended
        with self._file.use() as index:
            opening = self._file.openings
            for name in (index.progress.keys() | self._expected.keys() | self._faults.keys()) - kept - {""}:
                index.forget(name)
                for known in (self._expected, self._faults, self._unchanged):
                    known.pop(name, None)
        is_done = all([self._turn(source, opening) for source in sources])  # noqa: C419 (each has its turn)
        return opening if is_done else 0

    def _turn(self, source: Source, opening: int) -> bool:
        """Returns whether nothing is left to do for the source."""
        name, folder = source.name, self._workspace.output / source.name
        if name not in self._checkers:
            self._checkers[name] = Checker(source), view_settings(source)
        check, settings = self._checkers[name]
        signature = file_signature(folder / FILE_NAME, with_ctime=True)
        bookmark = file_signature(path_of(self._workspace, source.owner), with_ctime=True)
        if self._unchanged.get(name) == (state := [opening, settings, signature, bookmark, today()]):
            return True
        is_old = bool(signature) and signature[-1] / 1e9 < time.time() - CLOCK_STEP
        try:
            with current_ledger(self._workspace, source) as ledger:
                self._expected[name] = ledger.live_count
                is_done = self._catch_up(name, ledger, check, settings)
        except IndexFault:
            raise
        except Exception as error:
            self._faults[name] = f"'{name}' is left out. {explain(error)}"
            self._unchanged.pop(name, None)
            return True
        self._faults.pop(name, None)
        self._unchanged[name] = state if is_done and is_old else []
        return is_done

    def _catch_up(self, name: str, ledger: Ledger, check: Checker, settings: str) -> bool:
        start, deadline = Progress(settings + _CODE, ledger.identity), time.monotonic() + TURN
        with self._file.use() as index:
            saved = index.progress.get(name)
        if not (progress := saved if saved and _continues(saved, start, ledger) else None):
            with self._file.use() as index:
                index.forget(name)
                self._current_in = 0
        while time.monotonic() < deadline:
            at = progress or start
            if not (due := ledger.outputs_after(at.revision, at.key, CHUNK)):
                return True
            records = ((key, decode(line, xml) if version else None) for _, key, version, line, xml in due)
            documents, starts, day = dict[int, Document | None](), [at.expiry], today()
            for key, record in records:
                documents[key] = document_of(record, checked := check(record)) if record else None
                starts += licence_starts(checked.unplaced, day) if record else ()
            at = replace(at, expiry=min(filter(None, starts), default=None))
            reached = replace(at, revision=due[-1][0], key=due[-1][1], mark=ledger.history_mark())
            with self._file.use() as index:
                if index.progress.get(name) != progress:  # the index has been replaced meanwhile
                    return False
                index.save(name, documents, progress := reached)
        return False


def _with_second_try(work: Callable[[], T]) -> T:
    """A damaged index is replaced as soon as that shows."""
    with suppress(IndexFault):
        return work()
    return work()


def _continues(saved: Progress, start: Progress, ledger: Ledger) -> bool:
    """False under other settings, for another ledger or an older copy of it, and once a licence begins."""
    if saved.expiry and saved.expiry <= today():
        return False
    is_same = (saved.settings, saved.ledger) == (start.settings, start.ledger)
    return is_same and saved.revision <= ledger.revision and ledger.continues(saved.mark)
