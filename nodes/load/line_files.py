"""Writes and checks an export that is one file of lines, and leaves it alone while nothing has changed."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import orjson

from haywain.files import file_signature, replacing
from haywain.run import Run


class LineFile(NamedTuple):
    name: str
    note: str  # in the ledger, of what was last written
    lines: Callable[[Run[Any]], Iterable[bytes]]

    def write(self, run: Run[Any], state: int | str) -> None:
        """`state` is another value whenever the lines may be others."""
        path = run.folder / self.name
        if run.ledger.note(self.note) == [state, *file_signature(path)]:
            if not (run.options.full and any(self.check(run))):
                return
            note_repair(run, self.name)
        with replacing(path) as file:
            file.writelines(self._lines(run))
        with run.ledger.deferred_commit():
            run.ledger.save_notes({self.note: [state, *file_signature(path)]})

    def check(self, run: Run[Any]) -> Iterator[str]:
        if not (path := run.folder / self.name).is_file():
            yield f"{self.name} is missing."
            return
        with path.open("rb") as file:
            if any(file.read(len(lines)) != lines for lines in self._lines(run)) or file.read(1):
                yield f"{self.name} differs from the ledger."

    def count_records(self, run: Run[Any]) -> tuple[int, int]:
        """Of a file that this ledger did not write: its records, and those that the ledger never had."""
        signature, ids = file_signature(path := run.folder / self.name), set()
        if not signature or run.ledger.note(self.note, [])[1:] == signature:
            return 0, 0
        with path.open("rb") as file:
            for line in file:
                with suppress(ValueError, TypeError, KeyError):  # a damaged line is no record
                    ids.add(orjson.loads(line)["id"])
        return len(ids), len(ids.difference(ever_published(run)))

    def remove(self, run: Run[Any]) -> None:
        (run.folder / self.name).unlink(missing_ok=True)

    def _lines(self, run: Run[Any]) -> Iterator[bytes]:
        for lines in self.lines(run):
            run.check_cancelled()
            yield lines


def note_repair(run: Run[Any], name: str) -> None:
    run.result.messages.append(f"{name} had been damaged or edited, and was written again.")


def ever_published(run: Run[Any]) -> Iterator[str]:
    """The ids of the records that are live, or were."""
    return (entry.id for entries in run.ledger.select.changed_since(0) for entry in entries)
