"""Reads a source's ledger and problems without changing them, also during a harvest."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from haywain.batch import Item
from haywain.errors import HaywainError
from haywain.ledger.ledger import FILE_NAME, Ledger
from haywain.record import Fields
from haywain.result import Problem

_decode_problems = msgspec.json.Decoder(Problem).decode_lines


class BriefRecord(msgspec.Struct, gc=False):
    """A record without its files, which can be most of its size."""

    id: str
    title: str | None = None
    url: str | None = None
    date: str | None = None
    fields: Fields = {}


def has_ledger(folder: Path) -> bool:
    return (folder / FILE_NAME).is_file()


@contextmanager
def ledger_in(folder: Path) -> Iterator[Ledger]:
    if not has_ledger(folder):
        raise HaywainError(f"'{folder.name}' has not been harvested yet; run `haywain run {folder.name}`.")
    with ExitStack() as stack:
        try:
            ledger = Ledger(folder)
        except (OSError, sqlite3.OperationalError):  # an earlier format, on a full or read-only volume
            ledger = Ledger(Path(stack.enter_context(TemporaryDirectory(prefix="haywain-"))), copy_of=folder)
        yield stack.enter_context(closing(ledger))


def stored_item(ledger: Ledger, id: str) -> Item | None:
    """A record as its source last sent it."""
    return next(iter(ledger.items(list(ledger.entries([id]).values()))), None)


def last_problems(folder: Path) -> Iterator[Problem]:
    path = folder / "problems.jsonl"
    if path.exists():
        with path.open("rb") as file:
            while lines := file.readlines(1 << 20):
                try:
                    yield from _decode_problems(b"".join(lines))
                except ValueError:
                    raise HaywainError(f"{path} cannot be read; run again to rewrite it.") from None
