"""Files and HTTP responses that hold many records, as streams of any size."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePosixPath
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple
from urllib.parse import urlsplit

from xxhash import xxh3_128

from haywain.batch import Item
from haywain.errors import Refused, Unreadable
from haywain.http.client import MAX_BYTES
from haywain.http.response import Response
from haywain.record import Fields
from haywain.run import Run
from nodes.extract.mapping import listed_fields

BLOCK = 1 << 20
STREAM_FROM = 16_000_000  # bytes
MAX_EXPANSION = 200  # times the size of a gzipped document, once it is larger than MAX_BYTES
GZIP_MAGIC = b"\x1f\x8b"

is_paging_header = re.compile(
    "(?i)total|count(?!r)|next|pag|cursor|continu|more|partial|scroll|content-range"
).search


class NoRecords(Unreadable):
    """The document has no list of records, not even an empty one."""


class Clue(NamedTuple):
    """A value outside the records."""

    selector: str
    name: str
    text: str


@dataclass(eq=False)
class Document:
    name: str  # its URL, or its path within the source's folder
    content: Path | IO[bytes]
    base: str = ""  # the URL that its relative links start from
    charset: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    validators: str | None = None
    is_named: bool = False  # it is a file whose name is its own, and so can serve as an id
    items: list[Item] | None = None  # where it was split as it arrived
    is_first: bool = True  # of its list's pages
    was_retried: bool = False
    # Takes its tree or JSON value, or each piece of that, before any record of it is yielded. Raises Refused.
    check_names: Callable[[Any], None] = lambda content: None

    # Set by the function that splits it.
    total: int | None = None
    total_pages: int | None = None
    next: str | None = None  # empty where its place is there, but names no page
    left_out: list[str] = field(default_factory=list)  # the ids of those that a filter in `records` rejects
    marks: list[str] = field(default_factory=list)  # of those, nested ones too: see `left_out.marks_of`
    nested: int = 0  # how many of its records lie within others, and so have no place in the provider's list
    clues: list[Clue] = field(default_factory=list)  # the values around its records
    shape: str | None = None  # what an empty page has in common with a full one, and an error message has not
    names_files: bool = False  # so its records may change while it stays as it is
    is_content: bool = False  # a record of another document names it as its file, so it has none itself
    doubt: str | None = None  # completes "<document> ...", if it has a sign of having been cut short
    remark: str | None = None  # a message beside an empty list, which may say why it is empty

    # Set by `read_signs`.
    sign_of_more: str | None = None  # completes "<document> ...", if it looks like one page of several
    says_more: str | None = None  # the name of a flag which says that it is not the last page
    links_on: bool = False  # it has a link to a later page, whether or not `next` names that
    announced: int = 0  # the records of its list, whether or not `total` names that number
    announced_pages: int = 0
    is_total_a_minimum: bool = False
    is_all: bool = False  # a total in it agrees with its records
    earlier_link: str = ""  # to the page before
    says_not_first: str | None = None  # the name of a flag which says that earlier pages exist
    has_offset: bool = False  # of this page, or of the next
    first_link: str = ""  # to the first page
    last_link: str = ""

    @property
    def suffix(self) -> str:
        """In lower case, and without .gz."""
        path = urlsplit(self.name).path if self.base else self.name
        return PurePosixPath(path.lower().removesuffix(".gz")).suffix

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """From the start, and gunzipped. It can seek. Raises Unreadable."""
        with self._stored() as file:
            is_packed, size = file.read(2) == GZIP_MAGIC, file.seek(0, io.SEEK_END)
            file.seek(0)
            try:
                yield io.BufferedReader(_Unpacked(file, size), BLOCK) if is_packed else file
            except (EOFError, zlib.error, gzip.BadGzipFile):
                raise Unreadable("is a gzip file that is damaged or cut off") from None

    def digest(self) -> str:
        digest = xxh3_128()
        with self._stored() as file:
            while block := file.read(BLOCK):
                digest.update(block)
        return digest.hexdigest()

    def close(self) -> None:
        if not isinstance(self.content, Path):
            self.content.close()

    @contextmanager
    def _stored(self) -> Iterator[IO[bytes]]:
        if not isinstance(self.content, Path):
            self.content.seek(0)
            yield self.content
            return
        try:
            with self.content.open("rb") as file:
                yield file
        except OSError as error:
            raise Refused(f"cannot be read ({error.strerror or error}); check the source's `path`") from None


@dataclass(frozen=True)
class Format:
    """What a source type supplies.

    `split` yields a document's records. One that has no id, or is too damaged to tell, is an item whose id
    is empty; it may be set aside with a sentence of its own. For the document as a whole it raises
    Unreadable, or Refused where asking again would not help. It may run in a worker thread, and twice.
    """

    split: Callable[[Document, Run[Any]], Iterable[Item]]
    suffixes: tuple[str, ...]  # of the files to read in a folder; each is also read with .gz
    accept: str = "*/*"
    # An item's value for a placeholder in `detail`, other than {id}.
    value_of: Callable[[Item, str, Any], str | None] = lambda item, name, source: None
    fields_of: Callable[[Item, Any], Fields] = listed_fields  # for filters, where `detail` replaces the item


def fetch_document(
    run: Run[Any],
    url: str,
    accept: str,
    check: Callable[[Document, int], None],
    validators: str | None = None,
    retries: int | None = None,
) -> Document | None:
    """None if it is not modified. Where `check`, given its size, raises Unreadable, it is asked for again."""
    file = SpooledTemporaryFile(BLOCK, dir=str(run.folder))  # noqa: SIM115 (the document closes it)

    def save(blocks: Iterator[bytes]) -> None:
        file.seek(0)
        file.truncate()
        for block in blocks:
            file.write(block)

    def parse(response: Response) -> Document:
        size = file.tell()
        document = Document(url, file, response.url, response.charset, response.headers, response.validators)
        document.was_retried = response.was_retried
        with suppress(Unreadable), document.open() as unpacked:
            response.body = unpacked.read(4000)  # for the excerpt in an error message
        check(document, size)
        return document

    with ExitStack() as unless_returned:
        unless_returned.enter_context(file)
        response = run.http.get(url, parse, validators=validators, accept=accept, retries=retries, save=save)
        document: Document | None = response.parsed
        if document:
            unless_returned.pop_all()
    if not document and paging_headers(response.headers, run.source):  # validators speak only for the body
        return fetch_document(run, url, accept, check, retries=retries)
    return document


def paging_headers(headers: Mapping[str, str], source: Any) -> list[str]:
    """Those that may say how long the list is."""
    named = {str(getattr(source, key, "")).lower() for key in ("total", "total_pages")}
    return sorted(
        f"{name}: {text}"
        for name, text in headers.items()
        if is_paging_header(name)
        or f"header {name.lower()}" in named
        or (name.lower() == "link" and "next" in text.lower())
    )


def check_totals(document: Document, source: Any) -> None:
    """Raises Refused where the config names a total that the document does not have."""
    for key in ("total", "total_pages"):
        if (selector := getattr(source, key, None)) and getattr(document, key) is None:
            raise Refused(f"has no number at `{key}: {selector}`; correct that key")


def read_whole(file: IO[bytes], remedy: str = "split it") -> bytes:
    """The rest of a document that cannot be streamed."""
    if len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise Refused(f"is larger than the limit of {MAX_BYTES // 10**6} MB; {remedy}")
    return data


def streamed_or_whole(
    file: IO[bytes], stream: Callable[[IO[bytes]], Iterator[Item]], whole: Callable[[bytes], Iterator[Item]]
) -> Iterator[Item]:
    """Where streaming gives up, a document within the limit is read whole, with the repairs that allows."""
    count = 0
    try:
        for item in stream(file):
            count += 1
            yield item
    except Unreadable as error:
        file.seek(0)
        if isinstance(error, Refused) or len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise
        yield from islice(whole(data), count, None)


class _Unpacked(io.RawIOBase):
    def __init__(self, packed: IO[bytes], size: int) -> None:
        self._file, self._limit = (
            gzip.GzipFile(fileobj=packed, mode="rb"),
            max(MAX_BYTES, MAX_EXPANSION * size),
        )

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        data = self._file.read1(len(buffer))
        if self._file.tell() > self._limit:
            raise Refused(
                f"unpacks to more than the limit of {MAX_EXPANSION} times its size; unpack it first"
            )
        buffer[: len(data)] = data
        return len(data)
