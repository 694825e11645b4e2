"""The records in a source's documents, with a problem for each that cannot be identified."""

import re
from array import array
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from haywain.batch import Batch, Item, in_batches
from haywain.errors import Incomplete, Refused, Unreadable
from haywain.metadata.links import without_session
from haywain.result import Problem
from haywain.run import Run
from nodes.extract.documents import (
    BLOCK,
    Document,
    Format,
    NoRecords,
    check_totals,
    fetch_document,
    paging_headers,
)
from nodes.extract.files import find_files, in_natural_order

MAX_PROBLEMS = 1_000  # records without an id that are named one by one
_USUAL_LIMIT = 50  # records; a list that grows to a smaller round number mostly does so by chance
_is_round = re.compile("[1-9]0+|250*").fullmatch
SIZES = "extract.sizes"  # a note: `Documents.sizes` of the last reading that raised no doubt

Receipts = dict[str, list[str | None]]  # each document's digest and validators, by its name


def withhold_secrets(run: Run[Any], item: Item) -> None:
    """The client redacts what it receives, but cannot see into a packed file or another encoding."""
    secrets = run.http.secrets
    if secrets.are_in(item.raw or b"") or secrets.redact(item.id) != item.id:
        item.id = item.id if secrets.redact(item.id) == item.id else ""
        item.raw = item.parsed = item.context = item.validators = None
        detail = "It repeats the source's key or password, so it is not stored; tell its provider."
        item.set_aside("unfetched", "HOLDS_SECRET", detail)


def identified(run: Run[Any], name: str, items: Iterable[Item], base: str) -> Iterator[Item]:
    """A record without an id may be one that we have, so nothing is deleted after it."""
    # The query differs from page to page, and a record that moves to another page has not changed.
    base, is_first = urlsplit(base)._replace(query="", fragment="").geturl(), True
    has_secrets = bool(base and run.http.secrets)
    for number, item in enumerate(items, 1):
        if has_secrets:
            withhold_secrets(run, item)
        if item.id:
            item.id = without_session(item.id)
            item.base = item.base or base
            yield item
            continue
        place = f"{run.http.redact(name) if base else name}, record {number:,}"
        detail = item.detail or "It has no id; give it one, or correct the source's `id`."
        if len(run.result.unidentified) < MAX_PROBLEMS:
            run.result.unidentified.append(Problem(place, "failed", item.reason or "MISSING_ID", detail))
        if is_first:
            run.fall_short(f"{place}: {detail}")
            is_first = False


class Documents:
    """A source's files, or those of its URLs that have no pages."""

    def __init__(self, run: Run[Any], format: Format) -> None:
        self._run, self._format = run, format
        self._fetched: dict[str, Document] = {}  # by `are_as`, for `read` to use
        self.receipts: Receipts = {}
        self.sizes: dict[str, int] = {}  # how many records each URL gave, by a digest of it
        self._last_sizes: dict[str, int] = run.ledger.note(SIZES, {})
        self.name_files = False
        self.empty: list[str] = []  # the names of those without a record
        self.doubts: list[str] = []
        # Of the documents that hold less than they announce, by that total: the first one's gap, and all ids.
        self._pages: dict[int, tuple[str, set[int]]] = {}

    def close(self) -> None:
        for document in self._fetched.values():
            document.close()

    def are_as(self, receipts: Receipts) -> bool:
        """Whether these are still the source's documents, byte for byte."""
        with suppress(Incomplete, Unreadable):
            names = self._names()
            return names == list(receipts) and all(self._is_as(name, *receipts[name]) for name in names)
        return False

    def read(self) -> Iterator[Batch]:
        """A document that cannot be read makes the run incomplete, and the others go on."""
        self.receipts, self.empty, self.doubts, self._pages = {}, [], [], {}
        yield from in_batches(item for name in self._names() for item in self._items(name))
        for total, (gap, ids) in self._pages.items():
            if len(ids) < total:  # otherwise they are all the pages of one list
                self._run.fall_short(gap)

    def _names(self) -> list[str]:
        if not (path := self._run.path):
            return list(dict.fromkeys(self._run.source.url))
        workspace, messages, others = self._run.workspace, self._run.result.messages, list[Path]()
        own = [workspace.output, workspace.file, workspace.file.with_name("sources.schema.json")]
        files = find_files(path, self._format.suffixes, gzipped=True, skip=own, on_other=others.append)
        if others and self._run.source.is_self_contained:  # otherwise the records may name those files
            messages.append(
                f"Only {', '.join(self._format.suffixes)} files are read, which leaves out {len(others):,}, "
                f"such as {min(others).relative_to(path)}."
            )
        names = [path.name] if files == [path] else [file.relative_to(path).as_posix() for file in files]
        return sorted(names, key=in_natural_order)

    def _is_as(self, name: str, digest: str | None, validators: str | None) -> bool:
        if not (document := self._open(name, validators)):
            return True
        if document.base:
            self._fetched[name] = document
        return self._receipt(document)[0] == digest

    def _receipt(self, document: Document) -> list[str | None]:
        """A list can grow in its headers alone, and a 304 need not repeat those."""
        headers = paging_headers(document.headers, self._run.source)
        reading = ascii([headers, document.charset]).encode()  # a corrected charset changes every record
        return [
            document.digest() + (xxh3_64_hexdigest(reading) if headers or document.charset else ""),
            None if headers else document.validators,
        ]

    def _open(self, name: str, validators: str | None = None) -> Document | None:
        if path := self._run.path:
            file, charset = path / name if path.is_dir() else path, self._run.source.charset
            return Document(name, file, charset=charset, is_named=not self._run.pushed)
        check = partial(self._split_if_small, may_keep=not self._fetched)
        return fetch_document(self._run, name, self._format.accept, check, validators)

    def _split_if_small(self, document: Document, size: int, may_keep: bool) -> None:
        """An error message with status 200 is small, and is worth another request."""
        if size < BLOCK // 8:
            try:
                items = list(self._format.split(document, self._run))
            except NoRecords as error:
                raise Refused(str(error)) from None
            document.items = items if may_keep else None

    def _items(self, name: str) -> Iterator[Item]:
        run, ids = self._run, array("Q")
        try:
            document = self._fetched.pop(name, None) or self._open(name)
            assert document
            with closing(document):
                if run.options.sample is None:
                    self.receipts[name] = self._receipt(document)
                items = document.items or self._format.split(document, run)
                for item in identified(run, name, items, document.base):
                    ids.append(_hash(item.id))
                    yield item
                if ids and not run.pushed:
                    check_totals(document, run.source)
        except Incomplete as error:
            return run.fall_short(str(error))
        except Unreadable as error:
            remedy = "" if isinstance(error, Refused | NoRecords) else "; correct it, or tell its provider"
            return run.fall_short(f"{name} {error}{remedy}.")
        self.name_files |= document.names_files
        if document.doubt:
            self.doubts.append(f"{run.http.redact(name)} {document.doubt}")
        if not (ids or document.is_content):
            self.empty.append(name)
        if document.total == 0:
            run.announce(0)
        count = len(ids) + len(document.left_out) - document.nested
        if document.base and not (run.pushed or document.sign_of_more):
            self._note_size(document, count)
        total = document.total or document.announced
        if run.pushed or not (gap := _gap(document, count)):
            return
        if count < total and not (document.is_total_a_minimum or document.nested):
            ids.extend(map(_hash, document.left_out))
            self._pages.setdefault(total, (f"{name} {gap}.", set()))[1].update(ids)
        else:
            run.fall_short(f"{name} {gap}.")

    def _note_size(self, document: Document, count: int) -> None:
        """A server's own limit shows only as a round number of records, which stays while they change."""
        run, key = self._run, str(_hash(document.name))
        self.sizes[key], last = count, self._last_sizes.get(key, 0)
        is_meant = run.source.next == "" or getattr(run.source, "changes_only", False)
        is_full = _is_round(str(count)) and (count == last or count >= max(last, _USUAL_LIMIT))
        if is_full and not (document.is_all or is_meant or run.baseline.has_new_scope):
            self.doubts.append(
                f"{run.http.redact(document.name)} holds exactly {count:,} records while some come and "
                "others go, as if the server cut a longer list there"
            )


def _hash(id: str) -> int:
    return xxh3_64_intdigest(id.encode(errors="replace"))


def _gap(document: Document, count: int) -> str | None:
    """Why it is not its whole list. It completes "<document> ..."."""
    remedy = "put {page} or {offset} in `url`, or add `next`"
    if count < (document.total or 0):
        remedy = f"if it has pages, {remedy}" if document.base else "save the whole list, or all its pages"
        return f"announces {document.total:,} records but holds {count:,}; {remedy}"
    if (document.total_pages or 0) > 1:
        return f"announces {document.total_pages:,} pages, but nothing turns the page; {remedy}"
    return document.sign_of_more
