"""What travels along a graph's edges."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import msgspec
import orjson

from haywain import xml
from haywain.chunks import chunks
from haywain.decoding import decode
from haywain.errors import Unreadable
from haywain.record import Fields, Output

# "unfetched" is a failure that only the provider can mend: it is asked for again, not replayed.
# "pending" is for items alone: the input is stored now, and a later node gives the outcome.
State = Literal["ok", "failed", "unfetched", "excluded", "deleted", "pending"]

# The changes, besides deletions, that a provider can make by accident to many records at once.
Risk = Literal["new", "excluded", "spoiled", "retitled", "withheld", "unmarked", "unjudged"]

DUPLICATE_ID = "DUPLICATE_ID"  # the reason of a record whose id another record has too
NOT_INCLUDED = "NOT_INCLUDED"
XML, JSON = "text/xml", "application/json"

# The name of a note that holds further notes, which are saved only if the run proves complete.
IF_COMPLETE = "if complete"

OUTDATED = 0  # as an entry's `mapping`: its stored input is to be mapped again


class Entry(msgspec.Struct, array_like=True, gc=False):
    """What the ledger knows of a record, short of its content."""

    id: str
    state: State = "ok"
    outcome: str | None = None  # which count it went into, in the run that last touched it
    version: str | None = None  # digest of the exported record; None while there is none
    digest: str | None = None  # of the input
    mapping: int | None = None  # fingerprint of the config and transforms that mapped it
    datestamp: str | None = None
    validators: str | None = None
    reason: str | None = None
    detail: str | None = None
    repairs: str | None = None  # notes, one a line
    listed: int = 0  # the last run in which the source named it
    touched: int = 0  # the last run that gave it an outcome
    prior: str | None = None  # its version before that run
    revision: int = 0  # of the ledger, when the exported record last changed
    gone: int = 0  # the run that met its tombstone, while the deletion waits for a complete run
    pushed: int = 0  # 1 if it came by push, so that no listing speaks for it
    held: Risk | None = None  # a change to it waits for the guard
    accepted: str | None = None  # digest of the last input that was published, or that passed the guard
    # The version that the user's own edit has excluded, for as long as the guard must still protect it.
    # It is empty where a transform did that, since only a filter can be tried on a finished record.
    hidden_version: str | None = None
    made_with: int | None = None  # the `Run.recipe` of its last good version
    last_read: str | None = None  # of a pushed one: the digest, or else the state, that a harvest last gave
    block: int | None = None  # that holds its source bytes
    key: int = 0

    def mark_deleted(self) -> None:
        self.state = "deleted"
        self.version = self.mapping = self.validators = self.reason = self.detail = self.repairs = None
        self.gone, self.held, self.hidden_version = 0, None, None


class Item(msgspec.Struct, array_like=True, gc=False):
    """One record on its way from source bytes to the ledger."""

    id: str
    raw: bytes | None = None  # its source bytes: a document of its own, kept for replay
    parsed: Any = None  # `raw` as an XML tree or a JSON value, to spare parsing it twice
    base: str = ""  # the URL that its relative links start from
    context: dict[str, Any] | None = None  # what else mapping needs, as JSON; kept with `raw`
    datestamp: str | None = None  # when the source last changed it, as sortable text
    validators: str | None = None  # from the HTTP response, to ask next time whether it changed
    repairs: list[str] | None = None
    media_type: str | None = None  # of `raw`

    state: State = "ok"
    reason: str | None = None
    detail: str | None = None

    confirmed: bool = False  # the provider's answer about this very record, which outweighs any listing
    repeat: bool = False  # its id has come before in this run
    rival: bool = False  # and nothing says which of the two is the newer
    is_intended: bool = False  # the user's filters exclude its last good version, or it is withdrawn
    digest: str | None = None  # set by skip_unchanged
    unchanged: bool = False  # the ledger's copy stands, so there is nothing to map
    replayed: bool = False  # it comes from the ledger, not from the source
    pushed: bool = False  # a sender brought it, so no listing speaks for it
    job: Any = None  # while another process maps it: that job, and its place in it
    output: Output | None = None  # its record, encoded
    version: str | None = None  # digest of `output`, set by the transform node
    is_spoiled: bool | None = None  # before transforms; None where there is no input to compare it with
    is_unmarked: bool = False  # a filter kept it out, until its provider changed it
    odd_fields: tuple[str, ...] = ()  # its table has these, and lacks a column of `exclude` that others have
    columns: tuple[str, ...] = ()  # the fields for which its table has a column, filled or not
    unpublished: Fields | None = None  # set by mapping: values that only the filters see
    is_unjudged: bool = False  # it lacks a field that a filter names, and that records have had
    map_input: Any = None  # for a rival: makes the record of any item, as it is before transforms and filters
    is_copy: bool = False  # for a rival: its reader knows it to be the same record, however they differ
    notes: dict[str, Any] | None = None  # saved only if it is taken, as a rival may not be
    sent: str | None = None  # when the source said this, as sortable text; it breaks a tie of datestamps

    def content_type(self) -> str:
        """The stated media type. A reader need not state one, and then the first character tells."""
        if self.media_type:
            return self.media_type
        start = (self.raw or b"")[:1000].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1]
        if start in (b"{", b"["):
            with suppress(Unreadable):
                parse_json(self.raw or b"")
                return JSON
        return XML if start == b"<" else "application/octet-stream"

    def set_aside(self, state: State, reason: str, detail: str) -> None:
        """`reason` is a code in capitals, and `detail` a sentence that says what to do."""
        self.state, self.reason, self.detail = state, reason, detail

    def xml(self) -> xml.Element:
        if self.parsed is None:
            self.parsed = xml.read(self.raw or b"").root
        return self.parsed  # type: ignore[no-any-return]

    def json(self) -> Any:
        if self.parsed is None:
            self.parsed = parse_json(self.raw or b"")
        return self.parsed


class ListPage(NamedTuple):
    """What one page of a list says, for the ledger's `lists`."""

    list: str
    reading: int
    rows: Sequence[tuple[str, str, str]]  # id, datestamp, and "live", "deleted" or "outside"
    sets: Mapping[str, str] = {}  # by id, those that its header names


class Batch(msgspec.Struct):
    """Items, and what follows them. The engine carries all but the items past a node that need not see it."""

    items: list[Item] = []
    present: list[str] = []  # ids that the source still has, named without their content
    notes: dict[str, Any] = {}  # saved in the same transaction as the items: cursors, for one
    stored: threading.Event | None = None  # set once this batch, and so all before it, is in the ledger
    last: bool = False  # no more will come
    listed: list[ListPage] = []

    def size(self) -> int:
        """Roughly its bytes. A mapped record may hold its source again, as fields and as XML."""
        return (
            sum([len(item.raw or b"") * (4 if item.output else 1) + 500 for item in self.items])
            + 100 * len(self.present)
            + 50_000 * len(self.listed)
        )

    def joined(self, later: "Batch") -> "Batch":
        items, present = self.items + later.items, self.present + later.present
        return Batch(
            items, present, self.notes | later.notes, later.stored, later.last, self.listed + later.listed
        )


def is_older(one: str | None, other: str | None) -> bool:
    """Of two datestamps. False where either is unknown, or one is the day of the other."""
    return bool(one and other and one[: len(other)] < other[: len(one)])


def in_batches(items: Iterable[Item], most: int = 500) -> Iterator[Batch]:
    return map(Batch, chunks(items, most, 2_000_000, lambda item: len(item.raw or b"")))


def syntax_of(media_type: str) -> str | None:
    """`xml` for application/rss+xml, `json` for application/ld+json, and None for any other kind."""
    ending = media_type.replace("+", "/").rpartition("/")[2]
    return ending if ending in ("xml", "json") else None


def parse_json(data: bytes) -> Any:
    """JSON in UTF-8 or UTF-16."""
    with suppress(ValueError):
        return orjson.loads(data)
    try:
        return orjson.loads(decode(data, default="utf-8", errors="strict"))
    except ValueError as error:
        raise Unreadable(f"is not valid JSON: {error}") from None
