"""A model RSS or Atom feed."""

from typing import NamedTuple

from tests.simulation.provider import Provider, http_date, iso_date, tag
from tests.support.feeds import HOME, atom, item, rss
from tests.support.web import Reply

OPENSEARCH = "http://a9.com/-/spec/opensearch/1.1/"


class Entry(NamedTuple):
    number: int
    title: str | None  # None in a tombstone
    updated: int
    serial: int  # counts up with every entry that is written
    archive: int  # the archive page that it belongs to, for good


class FeedProvider(Provider):
    HABITS = Provider.HABITS | {
        "format": ("atom", "atom", "rss"),
        "paging": ("none", "next", "next", "prev-archive", "prev-archive", "wordpress"),
        "window_pages": (None, None, 1, 3),  # older entries leave the feed
        "edits": ("to the top", "to the top", "in place"),
        "tombstones": ("none", "at the top", "at the top", "anywhere"),  # only in Atom
        "keeps_revisions": (False, True),  # only in Atom without a window: superseded entries stay listed
        "back_dates": (False, False, False, True),  # new items may appear among the old
        "validators": ("etag", "last-modified", "none"),
    }
    SIGNS = {"end": ("none", "last", "total"), "links_in": ("body", "body", "header")}  # of `next` pages
    WORTH_LOGGING = r'(deleted)-entry ref="[^"]*(:\d+)|Record (\d+) (v)ersion (\d+)'

    def __init__(self, *arguments):
        super().__init__(*arguments)
        is_atom = self.habits.format == "atom"
        self.has_tombstones = is_atom and self.habits.tombstones != "none"
        self.keeps_revisions = is_atom and self.habits.keeps_revisions and not self.habits.window_pages
        self.entries = []  # from the top down
        self.latest, self.published = {}, {}  # by number
        self.buried = {}  # when each number last changed anywhere but at the top
        self.serial = self.serial_at_last_run = 0
        self.posted = 0  # entries that were put at the top

    def source(self):
        return {"type": "rss", "url": f"{self.url}/feed"}

    def id_of(self, number):
        return f"tag:example.org,2030:{number}"

    def live(self):
        return {self.id_of(entry.number): entry.title for entry in self._current() if entry.title}

    def protected(self):
        return {self.id_of(number) for number, entry in self.latest.items() if entry.title}

    def optional(self):
        unlisted = self.latest.keys() - {entry.number for entry in self._current()}
        return set(map(self.id_of, unlisted))

    def excused(self):
        ids, is_behind_old_page = set(), False
        for page in self._pages():
            for entry in page if is_behind_old_page else ():
                if entry.number in self.buried and self.is_recent(self.buried[entry.number]):
                    ids.add(self.id_of(entry.number))
            is_behind_old_page |= all(entry.serial <= self.serial_at_last_run for entry in page)
        return ids

    def may_have_gap(self, harvested):
        first, *rest = self._pages()
        lower = [entry for entry in first if entry.title]
        lower = lower[len(lower) // 2 :] + [entry for page in rest for entry in page if entry.title]
        return not any(self.id_of(entry.number) in harvested for entry in lower)

    def run_ended(self):
        super().run_ended()
        self.serial_at_last_run = self.serial

    def _current(self):
        return [entry for page in self._pages() for entry in page if entry == self.latest[entry.number]]

    def apply(self, kind, number, random):
        old, pages_before = self.latest.get(number), self._page_numbers()
        place = self._place(kind, old, random)
        neighbour = self.entries[place] if place else None
        if not self.keeps_revisions or (kind == "delete" and not self.has_tombstones):
            self.entries = [entry for entry in self.entries if entry.number != number]
        elif kind == "edit" and self.habits.edits == "in place":
            self.entries.remove(old)

        if kind != "delete" or self.has_tombstones:
            # Only a return may share its second with what it supersedes: a live entry wins a tie.
            if old and kind != "re-add":
                self.now = max(self.now, old.updated + 1)
            updated = neighbour.updated if neighbour and kind == "add" else self.now
            if not old or place is None:
                self.published[number] = updated
            self.serial += 1
            if place is None:
                self.posted += 1
                archive = self._newest_archive()
            else:
                archive = (neighbour or old).archive
                self.buried[number] = self.now
            self.latest[number] = Entry(number, self.titles.get(number), updated, self.serial, archive)
            self.entries.insert(place or 0, self.latest[number])

        # An entry that moves up to a page that was just read is as hard to see as one that changed there.
        for entry, page in self._page_numbers().items():
            if entry.number != number and page < pages_before.get(entry, page + 1):
                self.buried[entry.number] = self.now

    def _place(self, kind, old, random):
        """The index at which the new entry goes, or None for the top."""
        if kind == "edit" and self.habits.edits == "in place":
            return self.entries.index(old)
        is_back_dated = kind == "add" and self.habits.back_dates and random.random() < 0.3
        if is_back_dated or (kind == "delete" and self.habits.tombstones == "anywhere"):
            return random.randrange(len(self.entries) or 1) or None
        return None

    def _page_numbers(self):
        return {entry: number for number, page in enumerate(self._pages()) for entry in page}

    def _pages(self):
        window = self.habits.window_pages
        if self.habits.paging == "none":
            return [self.entries[: window and window * self.page]]
        if self.habits.paging == "prev-archive":
            archives = range(self._newest_archive(), -1, -1)
            pages = [[entry for entry in self.entries if entry.archive == archive] for archive in archives]
        else:
            starts = range(0, len(self.entries) or 1, self.page)
            pages = [self.entries[start : start + self.page] for start in starts]
        return pages[:window]

    def _newest_archive(self):
        return max(self.posted - 1, 0) // self.page

    def is_list(self, request):
        return True

    def answer(self, request):
        pages, paging, link = self._pages(), self.habits.paging, ""
        if "archive" in request.query:
            index = self._newest_archive() - int(request.query["archive"])
        else:
            index = int(request.query.get("paged" if paging == "wordpress" else "page", 1)) - 1
        if index >= len(pages) and paging != "next":
            return Reply("Not found", 404)
        in_header = paging == "next" and self.habits.links_in == "header"
        if index + 1 < len(pages) and paging == "next":
            link = "" if in_header else f'link rel="next" href="{self.url}/feed?page={index + 2}"'
        elif index + 1 < len(pages) and paging == "prev-archive":
            link = (
                f'link rel="prev-archive" href="{self.url}/feed?archive={self._newest_archive() - index - 1}"'
            )
        entries = pages[index] if index < len(pages) else []
        body = self._atom(entries, link) if self.habits.format == "atom" else self._rss(entries, link)
        reply = self.with_validators(request, body, f"application/{self.habits.format}+xml")
        if in_header and index + 1 < len(pages):
            reply.headers["Link"] = f'</feed?page={index + 2}>; rel="next"'
        return reply

    def _sign_of_end(self):
        pages, end = self._pages(), self.habits.end if self.habits.paging == "next" else "none"
        if end == "last":
            return f'<link xmlns="http://www.w3.org/2005/Atom" rel="last" href="/feed?page={len(pages)}"/>'
        total = sum(bool(entry.title) for page in pages for entry in page)
        return f'<totalResults xmlns="{OPENSEARCH}">{total}</totalResults>' if end == "total" else ""

    def cut_short(self, request):
        is_inner = 1 < int(request.query.get("page", 1)) < len(self._pages())
        is_contradicted = self.habits.end == "last" or (
            self.habits.end == "total" and not self.has_tombstones
        )
        return Reply(atom("")) if is_inner and is_contradicted else None

    def _rss(self, entries, link):
        head = self._sign_of_end() + (f"<atom:{link}/>" if link else "")
        if self.habits.paging == "wordpress":
            head += tag("generator", "https://wordpress.org/?v=6.4")
        items = (
            item(number, title=title, guid=self.id_of(number), pubDate=http_date(self.published[number]))
            for number, title, *_ in entries
        )
        return rss(items, head)

    def _atom(self, entries, link):
        head = self._sign_of_end() + (f"<{link}/>" if link else "")
        if self.habits.paging == "wordpress":
            head += '<generator uri="https://wordpress.org/" version="6.4">WordPress</generator>'
        body = "".join(map(self._atom_entry, entries))
        return atom(head + body, 'xmlns:at="http://purl.org/atompub/tombstones/1.0"')

    def _atom_entry(self, entry):
        id, updated = self.id_of(entry.number), iso_date(entry.updated)
        if not entry.title:
            return f'<at:deleted-entry ref="{id}" when="{updated}"/>'
        link = f'<link href="{HOME}{entry.number}"/>'
        return tag("entry", tag("id", id), tag("title", entry.title), link, tag("updated", updated))
