"""Reads a service's list by page number, offset, position, token or next link."""

import re
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import parse_qsl, quote

from haywain.batch import IF_COMPLETE, Batch, Item
from haywain.errors import Incomplete, Refused, Unreadable
from haywain.http.client import FetchError
from haywain.http.hosts import ComeBackLater
from haywain.http.response import header_link
from haywain.metadata.links import resolve
from haywain.run import Run
from nodes.extract.documents import Document, Format, NoRecords, check_totals, fetch_document
from nodes.extract.looks import Look
from nodes.extract.pager import (
    NOT_FOUND,
    NOTHING_THERE,
    OUT_OF_RANGE,
    Page,
    Pager,
    RepeatedPages,
    first_with_more,
)
from nodes.extract.settings import COUNTERS, ServiceSource, header_named
from nodes.extract.unpaged import identified

MAX_FAILED_PAGES = 3  # in a row, before a list of numbered pages is given up

_RESUME = "extract.resume at"  # a note: the list and page at which a run was cut short
_PROVEN = "extract.next found"  # a note: the `next` that has found something, in any run
_LENGTHS = "list lengths"  # a note, by URL: its pages and its empty pages at the last complete run

Cursor = int | str  # pages or records before this one; or else a token or link, and "" for the first page


class PagedLists:
    """A source's lists, one for each URL.

    Only a page that this run has read is known to be current. So a run that follows an unfinished one
    starts where that stopped, which gets each run further, and then reads the pages before that.
    """

    def __init__(self, run: Run[ServiceSource], format: Format) -> None:
        self._run, self._format = run, format
        self._lists: list[_List] = []
        self._can_resume = run.options.limit is None and not run.source.detail  # details resume by themselves
        self._lengths: dict[str, list[int]] = run.ledger.note(_LENGTHS, {})
        self.has_started_over = False

    @property
    def empty(self) -> list[str]:
        return [one.name for one in self._lists if not one.kept]

    @property
    def doubts(self) -> list[str]:
        return [one.doubt for one in self._lists if one.doubt]

    def read(self, look: Look) -> Iterator[Batch]:
        run, urls = self._run, self._run.source.url
        mapping, place, start = run.ledger.note(_RESUME, [None, 0, None])
        if look.number or not self._can_resume or mapping != run.mapping:
            place, start = 0, None
        self._lists = []
        for index in [*range(place, len(urls)), *range(place)]:
            self._lists.append(
                one := _List(run, self._format, urls[index], *self._lengths.get(urls[index], ()))
            )
            resumed_at = start if index == place and start else None
            try:
                yield from self._read_list(one, index, resumed_at, look)
            except Incomplete as error:
                if resumed_at is None or isinstance(error, ComeBackLater):
                    run.fall_short(f"{error}{one.advice_on(error)}")
                else:  # as when a token has expired
                    self.has_started_over, look.confirmations_needed = True, 1
            if one.has_next and run.ledger.note(_PROVEN, "") != run.source.next:
                yield Batch(notes={_PROVEN: run.source.next})
            if one.pager.has_shifted or one.missing_pages or one.hole:
                look.confirmations_needed = 1
        if self._can_resume and not run.result.causes:
            yield Batch(notes={_RESUME: None})
        lengths = {one.template: [one.pager.pages, len(one.pager.empty)] for one in self._lists}
        yield Batch(notes={IF_COMPLETE: {_LENGTHS: lengths}})

    def report_gaps(self) -> None:
        """After the last look."""
        for one in () if self._run.result.causes else self._lists:
            if gap := one.gap() or one.gap_at_start() or one.gap_in_counting():
                self._run.fall_short(f"{one.name} {gap}.")

    def _read_list(self, one: "_List", index: int, start: Cursor | None, look: Look) -> Iterator[Batch]:
        run, is_announced = self._run, bool(look.number)
        with closing(one.pages(start)) as pages:
            for page in one.pager.read(pages, None if run.options.accept_deletions else one.page_at):
                if page.total is not None and not is_announced:
                    run.announce(page.total)
                    is_announced = True
                if start and one.pager.repeats:
                    raise RepeatedPages(f"{one.name} has moved since the last run.")
                look.add(one.name, page.ids)
                notes = {_RESUME: [run.mapping, index, page.next]}
                yield Batch(page.content, notes=notes if self._can_resume and not run.result.causes else {})
        look.add(one.name, (), one.pager.repeats)
        if not run.options.accept_deletions:
            one.confirm_end(look)


@dataclass
class _List:
    """One reading of one list."""

    run: Run[ServiceSource]
    format: Format
    template: str
    known_pages: int = 0  # at the last complete run
    known_empty: int = 0
    total: int | None = None  # as last announced
    missing_pages: int = 0
    kept: int = 0  # records that the selector took
    has_next: bool = False  # `next` has found its place in a page
    doubt: str | None = None  # about a page that may have been cut short
    hole: str | None = None  # a page with further records, beyond the empty one that ended the reading
    _end: int | None = None  # that empty page, in a numbered list
    _ends_full: bool = False  # the page before it
    _last: Document | None = None  # the latest page with records, for what it announces
    _top: Document | None = None  # the first page, for what it says of earlier ones
    _total_pages: int | None = None
    _size: int = 0  # of its fullest page
    _shape: str | None = None
    _sign_of_more: str | None = None
    _is_all: bool = False  # the first page shows that it is the only one
    _ahead: dict[Cursor, Future[Document]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._source = source = self.run.source
        self._is_counted = not source.next and any(f"{{{name}}}" in self.template for name in COUNTERS)
        self._first: Cursor = 0 if self._is_counted else ""
        self._by_page = "{page}" in self.template
        self.name = self._url(self._first)
        self.pager = Pager(self.name, remedy="correct `total`, or use `total_pages` if it counts pages")

    def gap(self) -> str | None:
        """Why it may not be whole. It completes "<list> ..."."""
        pager, remedy = self.pager, "run again later, or tell its provider"
        if self._sign_of_more and self.total is None and not self._total_pages:
            return self._sign_of_more
        if pager.missing:
            return f"announces {max(pager.totals):,} records but lists {pager.count:,}; {remedy}"
        if self.missing_pages:
            return f"announces {self._pages:,} pages but ends {self.missing_pages:,} early; {remedy}"
        if self._last and self.total is None and pager.count < self._last.announced:
            return (
                f"seems to announce {self._last.announced:,} records but lists {pager.count:,}; check the "
                'paging in `url`, run again later, or set `total: ""` if that number means something else'
            )
        if self.hole:
            return f"seems to end at an empty page, but has further records at {self.hole}; {remedy}"
        if pager.repeats and not pager.is_whole:
            return (
                f"has {min(pager.repeats)} on more than one page, so it may skip others; "
                "ask for a fixed order in `url`, or add `total`"
            )
        if pager.is_whole or self._sign_of_more:
            return None if pager.is_whole else self._sign_of_more
        selector = self._source.next
        is_known = self.has_next or self._is_all or self._total_pages or not pager.count
        is_known = is_known or (header_named(selector) or "").lower() == "link"  # a lone page has none
        if selector and not is_known and self.run.ledger.note(_PROVEN, "") != selector:
            return f"has nothing at `next: {selector}`; correct that key, or remove it if there is one page"
        return None

    def confirm_end(self, look: Look) -> None:
        """An empty page may be a fault. Later looks, which may remove records, go further beyond it."""
        pager, end = self.pager, self._end
        if pager.is_whole:
            return
        if not self._is_counted and len(pager.empty) > self.known_empty and pager.empty[0] < self.known_pages:
            self.doubt = f"{self.name} has nothing on page {pager.empty[0]:,}, where it had records"
        if end is None or not (self._ends_full or look.number):
            return

        def has_more(cursor: int) -> bool:
            return not all(look.has(self.name, id) for id in self.page_at(self._url(cursor)).ids)

        step = 1 if self._by_page else self._size
        further = max(1, self.known_pages - pager.pages - 1) if look.number else 1
        cursors = [end - 1] if look.number and not self._by_page else []  # it overlaps the empty page
        cursors += [end + step * number for number in range(1, further + 1)]
        if (cursor := first_with_more(cursors, has_more)) is not None:
            self.hole = self.run.http.redact(self._url(cursor))

    def gap_at_start(self) -> str | None:
        """Once its records are stored. Some first pages link to an earlier one, so that is looked at."""
        top, is_from_one = self._top, self._by_page and self._is_counted and self._source.first_page
        if not top or self.pager.is_whole:
            return None
        remedy = "set `first_page: 0`" if is_from_one else "give the address of the first page in `url`"
        if is_from_one and (top.earlier_link or top.says_not_first or top.has_offset):
            link = self._url(-1)
        elif top.earlier_link:
            link = resolve(top.base, top.earlier_link)
        else:
            return (
                top.says_not_first and f"says by `{top.says_not_first}` that it has earlier pages; {remedy}"
            )
        try:
            has_more = self._has_unlisted(link)
        except Incomplete as error:
            if getattr(error, "status", None) in NOTHING_THERE:
                return None
            return f"seems to have an earlier page, which cannot be read ({error}); run again, or add `total`"
        return f"has an earlier page with further records; {remedy}" if has_more else None

    def gap_in_counting(self) -> str | None:
        """Without a total, only another request shows that the service counts otherwise than `url` does."""
        if not (self._is_counted and self._size) or self.pager.is_whole or self._has_all_announced:
            return None
        size, probes = self._size, dict[str, str]()
        if not self._by_page:
            probes[self._url(1)] = "seems to count pages and not records; put {page} in `url`"
        elif self._source.first_page:
            probes[self._url(-1)] = "has a page 0 with further records; set `first_page: 0`"
        if self._by_page and "{limit}" in self.template and size < self._source.page_size:
            probes[self._url(1, size)] = (
                f"skips records after the {size:,} of a page; set `page_size: {size}`"
            )
        for link, gap in probes.items():
            with suppress(Incomplete):  # services refuse a page that they lack in all manner of ways
                if self._has_unlisted(link, retries=0):
                    return gap
        return None

    def _has_unlisted(self, link: str, retries: int | None = None) -> bool:
        """Whether that page has a record which this run has not met."""
        items = self._fetch(self._first, link, retries).items or []
        ids = {item.id for item in identified(self.run, link, items, self.name) if item.state == "ok"}
        return sum(one.listed >= self.run.number for one in self.run.ledger.entries(ids).values()) < len(ids)

    @property
    def _pages(self) -> int:
        return self._total_pages or (self._last.announced_pages if self._last and not self.total else 0)

    @property
    def _has_all_announced(self) -> bool:
        last = self._last
        return bool(last and not last.is_total_a_minimum and self._size <= last.announced == self.pager.count)

    def advice_on(self, error: Incomplete) -> str:
        may_be_end = isinstance(error, RepeatedPages) or getattr(error, "status", None) in OUT_OF_RANGE
        if not (may_be_end and self._size):
            return ""
        has_total = self.total or self._total_pages
        return " Check the paging in `url`" + ("." if has_total else "; if the list ends there, add `total`.")

    def pages(self, start: Cursor | None) -> Generator[Page[list[Item]], None, None]:
        """From `start` to the end, and then from the first page up to `start`."""
        pool = ThreadPoolExecutor(self._source.lanes)
        try:
            for page in self._follow(pool, start or self._first):
                page.next = self._first if start and page.next is None else page.next
                yield page
            for page in self._follow(pool, self._first) if start else ():
                page.next = None if page.next == start else page.next
                yield page
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def page_at(self, link: str) -> Page[list[Item]]:
        """Only its ids."""
        document = self._fetch(self._first, link)
        items = identified(self.run, document.name, document.items or [], self.name)
        return Page([], [item.id for item in items] + document.left_out)

    def _follow(self, pool: ThreadPoolExecutor, cursor: Any) -> Iterator[Page[list[Item]]]:
        is_from_top, failures, number = cursor == self._first, 0, 0
        last: list[str] = []  # the ids of the page before
        previous = None  # its cursor
        while cursor is not None:
            number += 1
            is_short = bool(last) and len(last) < self._size
            try:
                future = self._ahead.pop(cursor, None)
                document = future.result() if future else self._fetch(cursor)
            except FetchError as error:
                if last and self._is_past_end(cursor, error, is_short):
                    document = Document(self._url(cursor), self.run.folder, items=[])
                elif (
                    self._size
                    and self._is_announced(cursor)
                    and (failures := failures + 1) < MAX_FAILED_PAGES
                ):
                    self.run.fall_short(str(error))
                    cursor += 1 if self._by_page else self._size
                    continue
                else:
                    raise
            if document.remark and last and not (is_short or self._is_beyond_total(cursor)):
                raise Incomplete(
                    f'{document.name} has no records, and says "{document.remark[:100]}"; run again later, '
                    "or add `total` if the list ends there."
                )
            found, failures = len(document.items or []) + len(document.left_out) - document.nested, 0
            items = list(identified(self.run, document.name, document.items or [], self.name))
            ids = [item.id for item in items] + document.left_out
            if self._is_counted and ids and ids == last and (is_short or self._is_beyond_total(cursor)):
                found, items, ids = 0, [], []  # past the end, some servers send the last page again
            self.kept += len(items)
            if self._is_counted and self._size and not found:
                self._end, self._ends_full = cursor, not is_short
            following = self._learn(cursor, document, found)
            if document.was_retried and cursor in (previous, following):
                raise Incomplete(
                    f"{self.name} has one token for all its pages, so the request that had to be repeated "
                    "may have skipped one; run again."
                )
            if following is None and (self._by_page or is_from_top):
                read = (cursor + 1 if self._by_page and self._is_counted else number) - (not found)
                self.missing_pages = max(0, self._pages - read) if read or last else 0
            if self._is_counted and following is not None and found == self._size:
                self._fetch_ahead(pool, following, number)
            page = Page(items, ids, following, document.total, is_guess=self._is_counted and bool(ids))
            page.address, page.last = document.name, resolve(document.base, document.last_link)
            yield page
            previous, cursor, last = cursor, page.next if following is not None else None, ids

    def _learn(self, cursor: Cursor, document: Document, count: int) -> Cursor | None:
        """Returns the cursor of the next page."""
        self.total = self.total if document.total is None else document.total
        self._total_pages = document.total_pages or self._total_pages
        self._size, self._shape = max(self._size, count), self._shape or document.shape
        self.has_next |= document.next is not None
        self.doubt = self.doubt or (document.doubt and f"{document.name} {document.doubt}")
        if count:
            self._last = replace(document, items=None)
        if cursor == self._first:
            self._top = replace(document, items=None)
        says_more = document.says_more or (
            self._last and not self._has_all_announced and self._last.says_more
        )
        following = self._after(cursor, document, count)
        if cursor == self._first and not (self._is_counted or document.next):
            self._sign_of_more, self._is_all = (
                document.sign_of_more,
                document.is_all,
            )  # `next` may be mistyped
        elif following is None and says_more:
            self._sign_of_more = f"ends on a page whose `{says_more}` says otherwise; run again later"
        name = re.search(r"([^?&]+)=\{page", self.template) if self._source.first_page else None
        if name and (name[1], "0") in parse_qsl(document.first_link.partition("?")[2]):
            self.run.fall_short(f"{self.name} says that its first page is 0; set `first_page: 0`.")
        return following

    def _after(self, cursor: Any, document: Document, count: int) -> Cursor | None:
        if not self._is_counted:
            text = self.run.http.secrets.redact(document.next or "")
            following = text if "{token}" in self.template else resolve(document.base, text)
            return following if following and (count or following != cursor) else None
        # Servers cap the size of a page, so an offset moves by what came, not by what was asked for.
        following = cursor + (1 if self._by_page else count)
        if self._by_page and self._total_pages:
            is_last = following + self._source.first_page > self._total_pages - (not self._source.first_page)
        else:  # a total may be too low, so only a page that is not full and agrees with it is the last
            is_last = count < self._size and self.total == self._before(cursor) + count
        return None if is_last or not count else int(following)

    def _before(self, cursor: Any) -> int:
        """How many records precede a numbered page."""
        return int(cursor * self._size if self._by_page else cursor)

    def _is_announced(self, cursor: Cursor) -> bool:
        """Whether a total says that this numbered page exists."""
        if not self._is_counted:
            return False
        before, pages = self._before(cursor), self._total_pages or 0
        return before < (self.total or 0) or bool(pages and before <= (pages - 1) * self._size)

    def _is_beyond_total(self, cursor: Cursor) -> bool:
        if self._last and self._last.is_total_a_minimum:
            return False
        if not self._is_counted:
            return self.pager.is_whole
        is_credible = self._total_pages or (self.total and self.pager.count <= self.total)
        return bool(is_credible) and not self._is_announced(cursor)

    def _is_past_end(self, cursor: Cursor, error: FetchError, follows_short_page: bool) -> bool:
        """Whether an error is the server's way to say that there is no such page."""
        if self._is_beyond_total(cursor):
            return error.status is not None and error.status not in (401, 403, 429)
        if not self._is_counted or self._is_announced(cursor):
            return False
        if self._last and self._last.links_on and not self._has_all_announced:
            return False
        return error.status in NOT_FOUND or (follows_short_page and error.status in OUT_OF_RANGE)

    def _fetch_ahead(self, pool: ThreadPoolExecutor, cursor: Any, pages_read: int) -> None:
        if self.run.options.limit or self.run.options.sample:
            return
        step, lanes = 1 if self._by_page else self._size, self._source.lanes
        wanted = [cursor + step * number for number in range(2 * lanes)]
        if not self._is_beyond_total(wanted[-1]) and not self._is_announced(wanted[-1]):
            del wanted[min(2 * pages_read, lanes + 1) :]  # the end is unknown, so few requests go past it
        wanted = [one for one in wanted if not self._is_beyond_total(one)]
        for stale in self._ahead.keys() - set(wanted):
            self._ahead.pop(stale).cancel()
        self._ahead |= {one: pool.submit(self._fetch, one) for one in wanted if one not in self._ahead}

    def _url(self, cursor: Cursor, limit: int = 0) -> str:
        source, url = self._source, self.template
        if isinstance(cursor, str) and cursor and "{token}" not in url:
            return cursor
        count = cursor if isinstance(cursor, int) else 0
        if not (token := quote(str(cursor or source.first_token), safe="")):
            url = re.sub(r"(?<=[?&])[^?&=]+=\{token\}(&|$)", "", url).rstrip("?&")
        values = {"page": count + source.first_page, "offset": count, "position": count + 1}
        for name, value in (values | {"limit": limit or source.page_size, "token": token}).items():
            url = url.replace(f"{{{name}}}", str(value))
        return url

    def _fetch(self, cursor: Cursor, link: str = "", retries: int | None = None) -> Document:
        """A `link` stands in for the cursor's URL."""

        def split(document: Document, size: int) -> None:
            document.is_first = cursor == self._first and not link
            try:
                document.items = list(self.format.split(document, self.run))
            except NoRecords as error:
                if not self._size and document.total != 0:
                    raise Refused(str(error)) from None
                document.items = []
            if document.items or document.left_out:
                if document.is_first:
                    check_totals(document, self._source)
            elif self._size and (not document.shape or document.shape != self._shape):
                is_all_read = not self._is_counted and (self.pager.is_whole or self._has_all_announced)
                if not is_all_read:
                    raise Unreadable("has no list of records")

        retries = 0 if self._is_beyond_total(cursor) else retries
        document = fetch_document(
            self.run, link or self._url(cursor), self.format.accept, split, retries=retries
        )
        assert document
        document.close()
        return document


def read_envelope(document: Document, source: ServiceSource, select: Callable[[str], str | None]) -> None:
    """Sets the document's totals and its next page, given a function that applies a selector to it.

    That function returns None where the selector finds nothing, and "" where it finds an empty value.
    """

    def text(selector: str | None) -> str | None:
        if name := header_named(selector):
            return next_link(document.headers) if name.lower() == "link" else document.headers.get(name)
        return select(selector) if selector else None

    document.total, document.total_pages = (
        whole_number((text(source.total) or "").rpartition("/")[2]),  # as in Content-Range: 0-9/20
        whole_number(text(source.total_pages)),
    )
    document.next = following if (following := text(source.next)) != "false" else ""


def next_link(headers: Mapping[str, str]) -> str | None:
    """Empty where there are links, but none to a next page."""
    return header_link(headers, "next") or ("" if header_link(headers, "first|last|prev|previous") else None)


def whole_number(text: str | None) -> int | None:
    found = re.fullmatch(r"(\d{1,3}(?:[, ]?\d{3}){0,4}|\d{1,15})(?:\.0)?", (text or "").strip())
    return int(re.sub(r"\D", "", found[1])) if found else None
