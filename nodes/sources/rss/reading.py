"""Reads a source's feeds, from their URLs or from files."""

from collections.abc import Generator, Iterator
from pathlib import Path

from haywain.batch import Batch, Entry, Item, in_batches
from haywain.chunks import chunks
from haywain.errors import Incomplete, Unreadable
from haywain.metadata.feeds.document import Feed
from haywain.metadata.feeds.times import sortable_time
from haywain.run import Run
from nodes.extract.feeds import are_unchanged, feed_pages
from nodes.extract.files import find_files, in_natural_order, read_file
from nodes.extract.looks import MAX_LOOKS, TO_REMOVE, Look, until_still
from nodes.extract.pager import DoubtfulEnd
from nodes.sources.rss.dropped import HarvestedFeeds
from nodes.sources.rss.increments import Increment
from nodes.sources.rss.settings import FeedSource
from nodes.sources.rss.unchanged import OnlyPage
from nodes.sources.rss.versions import Identified, Versions


def read_feed(run: Run[FeedSource]) -> Iterator[Batch]:
    reader = _Reader(run)
    run.announce(0)
    if run.path:
        yield from reader.read_files(run.path)
        yield from reader.finish()
        return
    yield from reader.restore_returned_feeds()
    if (yield from until_still(run, " and ".join(run.source.url[:2]), reader.look)):
        yield from reader.finish()
        yield from reader.remove_dropped_feeds()


class _Reader:
    def __init__(self, run: Run[FeedSource]) -> None:
        self._run, self._versions = run, Versions(run)
        self._feeds, self._only_page = HarvestedFeeds(run), OnlyPage(run)
        self._handed_on: set[str] = set()  # ids
        self._is_first_look = True
        self._verdicts: list[Item] = []
        self._overturns = False  # some verdict would change a record
        self._increments: dict[str, Increment] = {}  # by URL, as of the last look
        self._failed: set[str] = set()

    def read_files(self, path: Path) -> Iterator[Batch]:
        # The latest copy comes first, and so wins a tie. Names tell which that is, unless all state a time.
        files = find_files(path, [".xml", ".rss", ".atom", ".rdf"], skip=[self._run.workspace.output])
        files.sort(key=lambda file: in_natural_order(file.as_posix()), reverse=True)
        if len(files) > 1 and all((built := {file: self._built(file) for file in files}).values()):
            files.sort(key=built.__getitem__, reverse=True)
        for file in files:
            try:
                feed = Feed(read_file(file), self._run.source.charset)
            except Unreadable as error:
                self._run.fall_short(f"{file.name} {error}; correct or replace it.")
                continue
            yield from self._run.until_stored() if self._versions.has_read else ()
            yield from self._hand_on(self._versions.identify(feed))
        yield from self._weigh()

    def _built(self, file: Path) -> str:
        try:
            return Feed(read_file(file), self._run.source.charset).built
        except Unreadable:
            return "~"  # it is not read, so its place does not matter

    def look(self, look: Look) -> Iterator[Batch]:
        """Pages that are the same when they are fetched again have held still, and need no further look."""
        run = self._run
        yield from run.until_stored() if look.number else ()
        self._versions, self._is_first_look = Versions(run), not look.number
        for url in run.source.url:
            try:
                if url not in self._failed:
                    yield from self._read_pages(url, look)
            except Incomplete as error:
                self._failed.add(url)
                advice = " If the feed has only one page, set `paged: false`."
                run.fall_short(f"{error}{advice if isinstance(error, DoubtfulEnd) else ''}")
        yield from self._weigh()
        increments = [one for url, one in self._increments.items() if url not in self._failed]
        followed = [receipt for one in increments for receipt in one.followed]
        if not self._overturns or run.result.causes:
            look.confirmations_needed = int(not are_unchanged(run, followed))
        elif any(increment.has_stopped for increment in increments):
            look.confirmations_needed = MAX_LOOKS  # so that another follows, which reads to the end
        elif not are_unchanged(run, [receipt for one in increments for receipt in one.pages], afresh=True):
            look.confirmations_needed = TO_REMOVE

    def finish(self) -> Iterator[Batch]:
        """After a fault nothing is overturned, and the next run reads to the end again."""
        if self._run.result.causes and self._overturns:
            return
        yield Batch(notes=self._versions.left_behind(self._verdicts))
        yield from self._send(self._verdicts)
        if ids := self._versions.unconfirmed:
            self._run.result.messages.append(
                f"Records that may have been deleted are kept ({len(ids):,}, such as {ids[0]}): their "
                "tombstones expired before a run was complete, and they may have come back since. To remove "
                f"them, run `haywain run {self._run.source.name} --accept-deletions`."
            )
        if stale := self._versions.stale:
            self._run.result.messages.append(
                f"Records that were changed or deleted after the feed's copies of them stay as they are "
                f"({len(stale):,}, such as {min(stale)}). To go back to those copies, run "
                f"`haywain run {self._run.source.name} --full --accept-deletions`."
            )
        yield from self._correct_encodings()
        yield from self._run.until_stored()
        done = (one for url, one in self._increments.items() if url not in self._failed)
        yield from (Batch(notes=increment.notes()) for increment in done)

    def restore_returned_feeds(self) -> Iterator[Batch]:
        """Before they are read, so that their edits and tombstones apply as to any record."""
        if not self._feeds.has_returned:
            return
        for entries in chunks(self._feeds.take_back(), 500):
            items = self._run.ledger.items(entries)
            for item in items:
                item.replayed = False
            yield from self._send(items)
        yield Batch(notes=self._feeds.notes())
        yield from self._run.until_stored()

    def remove_dropped_feeds(self) -> Iterator[Batch]:
        if not self._feeds.has_dropped:
            return
        yield from self._run.until_stored()
        if not self._run.result.causes:
            removals = self._feeds.removals()
            self._run.result.given_up.update(item.id for item in removals)
            yield from self._send(removals)
            yield Batch(notes=self._feeds.notes())

    def _correct_encodings(self) -> Iterator[Batch]:
        run, encodings = self._run, self._versions.encodings
        if encodings.are_due() and not (run.pushed or run.result.causes):
            yield from run.until_stored()
            for items in chunks(encodings.corrected_items(), 500):
                yield from self._send(items)
            yield Batch(notes=encodings.notes())

    def _read_pages(self, url: str, look: Look) -> Iterator[Batch]:
        run, versions, identified = self._run, self._versions, list[Identified]()
        increment = self._increments[url] = self._increments.get(url) or Increment(run, url)
        increment.begin(to_the_end=self._overturns)

        def identify(feed: Feed) -> list[str]:
            """With their times, since a page of earlier revisions is no repeat, and so not the end."""
            identified.append(found := versions.identify(feed, url))
            entries = [
                f"{item.id} {one.updated}" for item, one in zip(found.items, found.features, strict=True)
            ]
            return entries + [f"deleted {guid} {when}" for guid, when in feed.tombstones]

        yield from run.until_stored() if versions.has_read else ()
        afresh = increment.is_due_in_full
        known = None if afresh or versions.has_doubts else self._only_page.signature
        pages = feed_pages(
            run, url, identify, run.source.paged, afresh=afresh, unless=known, pager=increment.pager
        )
        is_outdated = is_numbered = False
        for page in pages:
            (feed, receipt), found = page.content, identified.pop()
            versions.set_clock(receipt.server_time)
            ids = [item.id for item in found.items]
            look.add(url, ids + [f"deleted {guid}" for guid, _ in feed.tombstones])
            if not increment.pages:
                found.notes.update(self._feeds.observe(url, feed))
            # Known items that a stale page skips were on an earlier page when they were harvested.
            is_outdated |= not increment.seam and increment.is_outdated(page.age, receipt.server_time)
            is_numbered = page.is_guess
            increment.add_page(receipt, ids, is_new=page.is_new)
            if len(increment.pages) == 1 and not page.next:  # spares a long single page the work below
                ids = yield from self._hand_on(found)
                if len(run.source.url) == 1 and not (look.number or versions.has_doubts):
                    yield Batch(notes=self._only_page.notes(receipt, len(set(ids))))
                continue
            times = [sortable_time(entry.time) for entry in found.features]
            deletions = [when for _, when in feed.tombstones]
            dates = [date for entry in found.features if (date := sortable_time(entry.date or entry.updated))]
            increment.observe(times + deletions, dates, receipt.server_time)
            may_stop = (
                page.next and page.is_new and times and increment.may_stop_at(max([times[-1], *deletions]))
            )
            before = run.ledger.entries(ids) if may_stop else {}
            found.notes.update(increment.notes_until_done())
            versions.copies.has_news = False
            sent = yield from self._hand_on(found, receipt.is_archive)
            yield from run.until_stored()
            if may_stop and not versions.copies.has_news and _are_as_before(run.ledger.entries(sent), before):
                increment.has_stopped = True
                break
            if (page.next and page.is_new) or increment.pager.empty == [len(increment.pages)]:
                increment.followed.append(receipt)
        if known and not increment.pages:
            self._only_page.count_again()
        if is_outdated:
            raise Incomplete(
                f"A cache has kept a later page of {run.http.redact(url)} since before its latest item came, "
                "so some may be missing; run again later."
            )
        if increment.has_gap:
            raise Incomplete(
                f"{run.http.redact(url)} ends on page {max(increment.length, 1)}, before the items that were "
                "harvested earlier, so some may be missing; run again later. If the provider has dropped "
                f"them, run `haywain run {run.source.name} --accept-deletions`."
            )
        if increment.has_hole(is_numbered=is_numbered):
            raise Incomplete(
                f"{run.http.redact(increment.pager.blank)} gives no items, but is not the feed's end; run "
                f"again later. If it stays so, run `haywain run {run.source.name} --accept-deletions`."
            )

    def _hand_on(self, page: Identified, is_archive: bool = False) -> Generator[Batch, None, list[str]]:
        yield Batch(notes=page.notes)
        winners, duplicates = self._versions.winners(page, is_archive)
        if notes := self._versions.remember(page, is_archive):
            yield Batch(notes=notes)
        page.items.clear()
        page.features.clear()
        self._count_duplicates(duplicates)
        ids = [item.id for item in winners]
        yield from self._send(winners)
        return ids

    def _count_duplicates(self, count: int) -> None:
        if count and self._is_first_look:
            self._run.announce(count)
            self._run.result.outcomes.add("duplicate", count)

    def _send(self, items: list[Item]) -> Iterator[Batch]:
        before = len(self._handed_on)
        for item in items:
            item.confirmed = item.id in self._handed_on
            self._handed_on.add(item.id)
        self._run.announce(len(self._handed_on) - before)
        items.reverse()
        # Each is let go of, or its record would stay in memory until the end of the feed.
        return in_batches(items.pop() for _ in range(len(items)))

    def _weigh(self) -> Iterator[Batch]:
        if self._versions.copies.waiting:
            yield from self._run.until_stored()
            copies, notes = self._versions.other_copies()
            self._count_duplicates(
                len(self._versions.copies.waiting) - len({one.id for one in copies} - self._handed_on)
            )
            yield from self._send(copies)
            yield Batch(notes=notes)
        yield from self._run.until_stored() if self._versions.has_doubts else ()
        self._verdicts, self._overturns = self._versions.verdicts()


def _are_as_before(now: dict[str, Entry], before: dict[str, Entry]) -> bool:
    """By their records, since an item's input includes the address of its page, which changes."""
    return all(
        (old := before.get(id))
        and (old.version, old.state, old.datestamp, old.pushed) == (one.version, one.state, one.datestamp, 0)
        for id, one in now.items()
    )
