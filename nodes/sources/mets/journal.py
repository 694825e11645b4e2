"""What only the ledger knows of deliveries, kept beside the bookmark for when that ledger is lost.

No object tells of a document that has failed, and `completed` does not tell whose each file is.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from haywain.bookmark import make_folder, path_of, read_state, write_state
from haywain.ledger.submissions import SetFile, Submission, Submissions
from haywain.run import Run
from nodes.extract.locations import signature_of
from nodes.sources.mets.items import PUSHED
from nodes.sources.mets.moved import PLACES
from nodes.sources.mets.reports import reported_failures
from nodes.sources.mets.settings import MetsSource
from nodes.sources.mets.space import Leftover, documents_beside, file_name, sets_of

_COUNT = "mets.journal"  # a note: the count of the last `_Pending` that the ledger has seen
FORGOTTEN = "forgotten"  # the command of a failure, if nothing tells whether it came as an add or an update


class Completed(msgspec.Struct, tag="document"):
    id: str
    scope: str
    digest: str
    context: dict[str, Any]


class Content(msgspec.Struct, tag="file"):
    scope: str
    location: str
    signature: str
    moved_to: str | None


class _Pending(msgspec.Struct):
    count: int = 0  # grows with each change
    files: list[SetFile] = []
    submissions: list[Submission] = []  # of those files, and every update for its place in the order
    replaced: dict[str, dict[str, str]] = {}  # by batch set
    logged: int = 0  # the size of the log
    leftovers: dict[str, dict[str, Leftover]] = {}  # by batch set
    places: dict[str, str] = {}  # of the moved documents of a plain folder, by id


class Journal:
    """One file is rewritten with what may still change. The other is a log of what has been completed."""

    def __init__(self, run: Run[MetsSource]) -> None:
        self.run, self.submissions = run, Submissions(run.ledger)
        self._path = path_of(run.workspace, run.source.owner, "pending")
        self._log = path_of(run.workspace, run.source.owner, "completed")

    def log(self, entries: list[Completed | Content]) -> None:
        if entries:
            make_folder(self._log.parent)
            with self._log.open("ab") as file:
                file.write(b"\n" + msgspec.json.Encoder().encode_lines(entries))  # ends a line that was cut

    def logged(self) -> Iterator[Completed | Content]:
        """Oldest first."""
        decoder = msgspec.json.Decoder(Completed | Content)
        with suppress(FileNotFoundError), self._log.open("rb") as file:
            for line in file:
                with suppress(msgspec.DecodeError):
                    yield decoder.decode(line)

    def save(self) -> None:
        ledger, old, sets = self.run.ledger, self._read(), sets_of(self.run)
        pages = (page for one in sets for page in self.submissions.files(one.key))
        new = _Pending(
            old.count,
            sorted((replace(file, run=0) for page in pages for file in page), key=lambda file: file.name),
            [replace(one, completed=None) for one in self.submissions.pending_or_updates(besides=PUSHED)],
            {one.key: replaced for one in sets if (replaced := one.replaced(ledger))},
            self._log.stat().st_size if self._log.exists() else 0,
            {one.key: files for one in sets if (files := one.leftovers(ledger))},
            ledger.note(PLACES, {}),
        )
        if new != old or (sets and not self._path.exists()):
            new.count = max(old.count, ledger.note(_COUNT, 0)) + 1
            with ledger.transaction():
                ledger.save_notes({_COUNT: new.count})
            write_state(self._path, new)

    def restore(self) -> None:
        """Into a ledger that is new, or older than the journal."""
        ledger, pending = self.run.ledger, self._read()
        if not (pending.count or ledger.note(_COUNT)) and (ledger.note("rebuilt") or not ledger.revision):
            self._find_failures()
        if pending.count <= ledger.note(_COUNT, 0):
            return
        with ledger.transaction():
            for entry in self.logged():
                if isinstance(entry, Content):
                    self.submissions.save_content(*msgspec.structs.astuple(entry))
            known = self.submissions.by_id(one.id for one in pending.submissions)
            self.submissions.save(
                replace(one, completed=known.get(one.id, one).completed) for one in pending.submissions
            )
            self.submissions.drop_files_outside(())
            self.submissions.save_files(pending.files)
            for one in sets_of(self.run):
                one.save_replaced(ledger, pending.replaced.get(one.key, {}))
                one.save_leftovers(ledger, pending.leftovers.get(one.key, {}))
            ledger.save_notes({_COUNT: pending.count, PLACES: pending.places or None})

    def _find_failures(self) -> None:
        """With the journal lost too, only the reports tell Haywain's failures from another program's."""
        for one in sets_of(self.run):
            known = {file.name for page in self.submissions.files(one.key) for file in page}
            paths = [path for path in documents_beside(one.failed) if one.name_of(path) not in known]
            if paths and not self.run.ledger.note("rebuilt"):
                reported = reported_failures(one)
                paths = [path for path in paths if file_name(path) in reported]
            with self.run.ledger.transaction():
                for path in paths:
                    id, signature = f"{one.key}/{file_name(path)}@", signature_of(path)
                    self.submissions.save([Submission(id, one.key, "")])
                    self.submissions.save_files(
                        [SetFile(one.key, one.name_of(path), id, signature, 0, FORGOTTEN, True)]
                    )

    def _read(self) -> _Pending:
        return read_state(self._path, _Pending) or _Pending()
