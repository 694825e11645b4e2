"""A model OAI-PMH provider."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tests.simulation.provider import DAY, HOUR, START, Provider, iso_date, tag
from tests.support.oai import DC, error
from tests.support.web import Reply

SETS = ("a", "a:part", "b", "c", "other")


class Header(NamedTuple):
    number: int
    stamp: int
    sets: tuple
    title: str | None  # None in a tombstone


@dataclass(frozen=True)
class Cursor:
    """What a resumption token stands for."""

    query: dict
    issued: int
    offset: int = 0
    after: tuple | None = None
    snapshot: list = field(default_factory=list)


class OaiProvider(Provider):
    HABITS = Provider.HABITS | {
        "deletions": ("persistent", "persistent", "no", "transient", "lossy"),  # lossy claims "persistent"
        "sizes": (True, True, False),
        "granularity": ("seconds", "days"),
        "order": ("id", "oldest first", "oldest first", "newest first"),
        "ties": ("by id", "arbitrary", "unstable"),
        "tokens": ("keyset", "offset", "offset", "offset", "snapshot"),
        "tokens_expire": ("never", "never", "in an hour", "at random"),
        "sets": ((), (), ("a",), ("a", "b"), ("b", "a"), ("c", "b", "a")),
        "set_tombstones": (False, True),
        "set_specs": (True, True, False),
        "back_dates": (False, False, True),  # imports and moves keep an old datestamp
        "lag_hours": (0, 1, 9, 9, 120),  # at most, from a change's datestamp until it shows
        "datestamp_skew_hours": (0, 0, -12, -5, 5, 12),  # from responseDate
    }
    WORTH_LOGGING = (
        r'(deleted)"><identifier>oai:example.org(:\d+)|example.org:(\d+)|code="(\w+)|List(Size=)"(\d+)'
    )

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.lists = self.habits.sets or (None,)
        self.headers = {}
        self.set_tombstones = {}  # by set and number
        self.silent_losses, self.back_dated = {}, {}  # times, by list and number
        self.late = {}  # when each number last changed with a datestamp that was over a day old
        self.cursors = []

    def source(self):
        sets = {"set": list(self.habits.sets)} if self.habits.sets else {}
        return {"type": "oai", "url": f"{self.url}/oai", **sets}

    def id_of(self, number):
        return f"oai:example.org:{number}"

    def live(self):
        return {
            self.id_of(header.number): header.title
            for header in self.headers.values()
            if header.title and any(is_in(header, name) for name in self.lists)
        }

    def excused(self):
        if not self.habits.sizes or self.habits.deletions not in ("persistent", "lossy"):
            return set()
        ids = {self.id_of(number) for number, time in self.late.items() if self.is_recent(time)}
        for name in self.lists:
            lost, arrived = (
                {number for (where, number), time in times.items() if where == name and self.is_recent(time)}
                for times in (self.silent_losses, self.back_dated)
            )
            if lost and arrived:
                ids.update(map(self.id_of, lost | arrived))
        return ids

    def apply(self, kind, number, random):
        habits, old = self.habits, self.headers.get(number)
        were_listing = self._lists_with(number)
        stamp = self._draw_stamp(old, random)
        is_late = stamp <= self.now - DAY
        sets = old.sets if kind in ("edit", "delete") else self._draw_sets(random)
        is_back_dated = habits.back_dates and kind in ("add", "move") and random.random() < 0.5
        if kind == "move" and habits.set_tombstones:
            is_back_dated = False  # a provider that tracks moves also dates them
        if is_back_dated:
            stamp = old.stamp if old else START - random.randrange(400) * DAY
        self.headers[number] = header = Header(number, stamp, sets, self.titles.get(number))

        for name in habits.sets:
            if is_in(header, name):
                self.set_tombstones.pop((name, number), None)
            elif old and is_in(old, name) and habits.set_tombstones and habits.deletions != "no":
                self.set_tombstones[name, number] = Header(number, stamp, (name,), None)
        is_lost = habits.deletions == "no" or (habits.deletions == "lossy" and random.random() < 0.5)
        if kind == "delete" and is_lost:
            del self.headers[number]

        are_listing = self._lists_with(number)
        self.silent_losses |= {(name, number): self.now for name in were_listing - are_listing}
        if is_back_dated or is_late:
            self.back_dated |= {(name, number): self.now for name in are_listing - were_listing}
        if is_late and were_listing & are_listing:
            self.late[number] = self.now

    def _draw_stamp(self, old, random):
        clock = self.now + self.habits.datestamp_skew_hours * HOUR
        stamp = clock - random.randint(0, self.habits.lag_hours) * HOUR
        if old and stamp <= self.now - DAY:  # a late change must at least alter the datestamp
            stamp = min(clock, max(stamp, old.stamp + DAY))
        return max(stamp, old.stamp) if old else stamp

    def _draw_sets(self, random):
        return tuple(sorted(random.sample(SETS, random.choice((1, 1, 1, 2)))))

    def _lists_with(self, number):
        header = self.headers.get(number)
        return {
            name
            for name in self.lists
            if (header and is_in(header, name)) or (name, number) in self.set_tombstones
        }

    def wait(self, seconds):
        super().wait(seconds)
        if self.habits.deletions == "transient":
            for headers in self.headers, self.set_tombstones:
                for key, header in list(headers.items()):
                    if not header.title and header.stamp < self.now - DAY:
                        del headers[key]

    def is_list(self, request):
        return request.query.get("verb") in ("ListRecords", "ListIdentifiers")

    def answer(self, request):
        query, verb = request.query, request.query.get("verb")
        if self.is_list(request):
            body = self._list(verb, query)
        elif verb == "GetRecord":
            header = self.headers.get(int(query["identifier"].rpartition(":")[2]))
            body = tag(verb, self._record(header)) if header else error("idDoesNotExist")
        elif verb == "Identify":
            body = tag(
                verb,
                tag("repositoryName", "Model"),
                tag("earliestDatestamp", self._datestamp(START - 400 * DAY)),
                tag("deletedRecord", self.habits.deletions.replace("lossy", "persistent")),
                tag("granularity", "YYYY-MM-DDThh:mm:ssZ"[: len(self._datestamp(0))]),
            )
        elif verb == "ListSets":
            body = tag(verb, *(tag("set", tag("setSpec", name), tag("setName", name)) for name in SETS))
        elif verb == "ListMetadataFormats":
            body = tag(verb, tag("metadataFormat", tag("metadataPrefix", "oai_dc")))
        else:
            body = error("badVerb")
        head = tag("responseDate", iso_date(self.now)) + tag("request", f"{self.url}/oai")
        document = f'<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">{head}{body}</OAI-PMH>'
        return Reply(document, headers={"Content-Type": "text/xml"})

    def _list(self, verb, query):
        if "resumptionToken" in query:
            cursor = self.cursors[int(query["resumptionToken"])]
            if len(query) > 2:
                return error("badArgument")
            if cursor.query["verb"] != verb or self._has_expired(cursor):
                return error("badResumptionToken")
        else:
            lengths = {len(query[bound]) for bound in ("from", "until") if bound in query}
            if len(lengths) > 1 or not lengths <= {10, len(self._datestamp(0))}:
                return error("badArgument")
            cursor = Cursor(query, self.now)

        headers = cursor.snapshot or self._select(cursor.query)
        if self.habits.tokens == "keyset" and cursor.after:
            rest = [header for header in headers if self._sort_key(header) > cursor.after]
        else:
            rest = headers[cursor.offset :]
        if not rest:
            return error("noRecordsMatch")
        page, token = rest[: self.page], ""
        if len(rest) > len(page):
            token = len(self.cursors)
            snapshot = headers if self.habits.tokens == "snapshot" else []
            offset, after = cursor.offset + len(page), self._sort_key(page[-1])
            self.cursors.append(
                replace(cursor, issued=self.now, offset=offset, after=after, snapshot=snapshot)
            )
        size = f' completeListSize="{len(headers)}" cursor="{cursor.offset}"' if self.habits.sizes else ""
        # A list of one page has no token, and so no size.
        ending = f"<resumptionToken{size}>{token}</resumptionToken>" if cursor.offset or token != "" else ""
        return tag(verb, *map(self._record if verb == "ListRecords" else self._header, page), ending)

    def _has_expired(self, cursor):
        if self.habits.tokens_expire == "at random" and not self.behaves:
            return self.random.random() < 0.15
        return self.habits.tokens_expire != "never" and self.now - cursor.issued > HOUR

    def _select(self, query):
        name, start, until = query.get("set"), query.get("from", ""), query.get("until", "9")
        headers = [header for header in self.headers.values() if is_in(header, name)]
        headers += [header for (where, _), header in self.set_tombstones.items() if where == name]
        headers = [
            header
            for header in headers
            if start <= (stamp := self._datestamp(header.stamp)) and stamp[: len(until)] <= until
        ]
        if self.habits.ties == "unstable" and self.habits.tokens != "keyset" and not self.behaves:
            return sorted(headers, key=lambda header: (self._sort_key(header)[0], self.random.random()))
        return sorted(headers, key=self._sort_key)

    def _sort_key(self, header):
        stamp = header.stamp // DAY if self.habits.granularity == "days" else header.stamp
        first = {"id": self.id_of(header.number), "oldest first": stamp, "newest first": -stamp}
        tie = header.number if self.habits.ties == "by id" else header.number * 7919 % 1009
        return first[self.habits.order], tie

    def _datestamp(self, time):
        return iso_date(time)[: 10 if self.habits.granularity == "days" else None]

    def _header(self, header):
        status = "" if header.title else ' status="deleted"'
        sets = "".join(tag("setSpec", name) for name in header.sets if self.habits.set_specs)
        id, stamp = self.id_of(header.number), self._datestamp(header.stamp)
        return f"<header{status}>{tag('identifier', id)}{tag('datestamp', stamp)}{sets}</header>"

    def _record(self, header):
        metadata = tag("metadata", DC.format(tag("dc:title", header.title))) if header.title else ""
        return tag("record", self._header(header), metadata)


def is_in(header, name):
    """A set holds its subsets, and None is the whole repository."""
    return name is None or any(f"{own}:".startswith(f"{name}:") for own in header.sets)
