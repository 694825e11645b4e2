"""What the model providers share: a clock, records that change, and HTTP validators."""

import re
from abc import ABC, abstractmethod
from email.utils import formatdate, parsedate_to_datetime
from itertools import count
from random import Random
from time import gmtime, strftime
from zlib import crc32

from tests.support.web import Reply

HOUR, DAY, WEEK = 3600, 86400, 7 * 86400
START = 1_900_000_000


class Provider(ABC):
    """Records are numbered. A subclass says where each is listed, and answers requests."""

    # Each habit's choices. The first is the plainest, and one that is repeated is drawn more often.
    HABITS = {
        "size": (4, 9, 14, 14, 24, 24, 40, 64),
        "page": (100, 2, 2, 3, 3, 3, 5, 5, 5, 10),
        "client_skew_hours": (0, 0, -13, -3, 3, 13),
        "connections": (1, 1, 1, 4),
    }
    SIGNS = {}  # habits of showing where a list ends; each is drawn apart, so a new one changes no history
    WORTH_LOGGING: str  # a pattern whose groups pick out of a reply what the log shows

    def __init__(self, habits, url, seed):
        self.habits, self.url, self.random = habits, url, Random(seed)
        self.page = max(habits.page, habits.size // 8)  # which keeps a history cheap
        self.now = self.changed_at = START + self.random.randrange(DAY)
        self.titles, self.deleted = {}, set()
        self.moved = set()  # during this run
        self.behaves = False
        self._numbers, self._versions, self._served = count(1), count(1), {}

    @classmethod
    def list_requests(cls, habits):
        """About how many requests one reading of all the lists takes."""
        return min(habits["size"] // habits["page"], 8) + 1

    def populate(self):
        """Adds the first records over some weeks, many of them in the same second."""
        for _ in range(self.habits.size):
            self.now += self.random.choice((0, 0, 0, 1, HOUR, 2 * DAY))
            self.change("add", 1, self.random)

    def change(self, kind, how_many, random):
        """Changes up to `how_many` records at once, and returns their numbers."""
        if kind == "add":
            numbers = [next(self._numbers) for _ in range(how_many)]
        else:
            candidates = self.deleted if kind == "re-add" else self.titles.keys()
            candidates = sorted(candidates - self.moved if kind == "move" else candidates)
            numbers = random.sample(candidates, min(how_many, len(candidates)))
        for number in numbers:
            if kind == "delete":
                del self.titles[number]
                self.deleted.add(number)
            elif kind == "move":
                self.moved.add(number)
            else:
                self.titles[number] = f"Record {number} version {next(self._versions)}"
                self.deleted.discard(number)
            self.apply(kind, number, random)
        self.changed_at = self.now
        return numbers

    def wait(self, seconds):
        self.now += seconds

    def run_ended(self):
        self.moved.clear()

    @abstractmethod
    def source(self):
        """The source's keys in sources.yaml."""

    @abstractmethod
    def id_of(self, number):
        """The record's id in the export."""

    @abstractmethod
    def apply(self, kind, number, random):
        """Lists a change that `titles` already shows."""

    @abstractmethod
    def answer(self, request):
        """Returns a Reply."""

    @abstractmethod
    def is_list(self, request):
        """Whether this asks for a page of a list, rather than for one record."""

    @abstractmethod
    def live(self):
        """The titles that an exact export has, by id."""

    def protected(self):
        """The ids that must stay in an export that has them."""
        return set(self.live())

    def optional(self):
        """The ids that an exact export may have or lack."""
        return set()

    def excused(self):
        """The ids that an incremental run may get wrong for now."""
        return set()

    def cut_short(self, request):
        """A faulty page that looks like the end, where another sign of the list contradicts it."""
        return None

    def may_have_gap(self, harvested):
        """Whether its list may truly end before all of these ids, so that only the user can go on."""
        return False

    def describe(self, reply):
        """A reply in a few words, for the log."""
        found = re.findall(self.WORTH_LOGGING, reply.body) if reply.body else []
        return " ".join([str(reply.status), *("".join(parts) for parts in found)])

    def is_recent(self, time):
        return self.now - time <= WEEK

    def with_validators(self, request, body, content_type):
        """Answers a conditional request as the habit `validators` says."""
        headers, is_fresh = {"Content-Type": content_type}, False
        if self.habits.validators == "etag":
            headers["ETag"] = f'"{crc32(body.encode())}"'
            is_fresh = request.headers["If-None-Match"] == headers["ETag"]
        elif self.habits.validators == "last-modified":
            last_body, modified = self._served.get(request.target, (None, None))
            if body != last_body:
                modified = self.changed_at
                self._served[request.target] = body, modified
            headers["Last-Modified"] = http_date(modified)
            since = request.headers["If-Modified-Since"]
            is_fresh = since and modified <= parsedate_to_datetime(since).timestamp()
        return Reply(b"", 304, headers) if is_fresh else Reply(body, 200, headers)


def http_date(time):
    return formatdate(time, usegmt=True)


def iso_date(time):
    return strftime("%Y-%m-%dT%H:%M:%SZ", gmtime(time))


def tag(name, *content):
    return f"<{name}>{''.join(content)}</{name}>"
