"""A model JSON, XML or SRU service with a paged list."""

import json

from tests.simulation.provider import Provider, tag
from tests.support.web import Reply

URLS = {
    "none": "/list",
    "page": "/list?page={page}",
    "offset": "/list?offset={offset}&limit={limit}",
    "token": "/list?after={token}",  # the last record of the page before
    "link": "/list",
    "sru": "/list?operation=searchRetrieve&query=all",
}


class ServiceProvider(Provider):
    HABITS = Provider.HABITS | {
        "paging": ("none", "page", "page", "offset", "offset", "token", "link", "sru"),
        "syntax": ("json", "json", "xml"),
        "totals": ("none", "none", "records", "records", "pages"),
        "past_the_end": ("empty", "empty", "404"),
        "details": (False, False, False, True),
        "validators": ("etag", "last-modified", "none"),
        "new_members": ("last", "first", "anywhere"),
        "edits_reorder": (False, False, True),
    }
    WORTH_LOGGING = r'(?:"id": "|<id>)r(\d+)|(of)(?:": |>)(\d+)'

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.members = []
        self.is_sru = self.habits.paging == "sru"
        self.is_xml = self.is_sru or self.habits.syntax == "xml"

    @classmethod
    def list_requests(cls, habits):
        return 1 if habits["paging"] == "none" else super().list_requests(habits)

    def source(self):
        habits = self.habits
        keys = {"type": "xml" if self.is_xml else "json", "url": self.url + URLS[habits.paging]}
        keys |= {"detail": self.url + "/record/{id}"} if habits.details else {}
        if self.is_sru:
            return keys
        keys |= {"next": "next"} if habits.paging in ("token", "link") else {}
        keys |= {"records": {"total": "of"}, "pages": {"total_pages": "pages"}}.get(habits.totals, {})
        return keys | {"records": "results/item" if self.is_xml else "results"}

    def id_of(self, number):
        return f"r{number}"

    def live(self):
        return {self.id_of(number): title for number, title in self.titles.items()}

    def change(self, kind, how_many, random):
        """The list never becomes empty, since that looks like an outage and so needs the user's consent."""
        return super().change(
            kind, min(how_many, len(self.titles) - 1) if kind == "delete" else how_many, random
        )

    def apply(self, kind, number, random):
        if kind == "edit" and (not self.habits.edits_reorder or number in self.moved):
            return
        if number in self.members:
            self.members.remove(number)
        if kind == "edit":
            self.moved.add(number)
        if kind != "delete":
            places = {"first": 0, "last": len(self.members), "anywhere": random.randint(0, len(self.members))}
            self.members.insert(places[self.habits.new_members], number)

    def is_list(self, request):
        return request.path == "/list"

    def answer(self, request):
        if self.is_list(request):
            body = self._list(request.query)
        else:
            number = int(request.path.removeprefix("/record/r"))
            body = number in self.titles and json.dumps({"title": self.titles[number]})
        return self.with_validators(request, body, "text/plain") if body else Reply("Not found", 404)

    def _list(self, query):
        paging, total = self.habits.paging, len(self.members)
        size = max(total, 1) if paging == "none" else self.page
        members = sorted(self.members) if paging == "token" else self.members
        start = (int(query.get("page", 1)) - 1) * size + int(query.get("offset", 0))
        start += (
            int(query.get("startRecord", 1)) - 1 + sum(one <= int(query.get("after", 0)) for one in members)
        )
        page = members[start : start + size]
        if start and not page and self.habits.past_the_end == "404":
            return None
        envelope = {"of": total, "pages": -(-total // size)}
        if paging in ("token", "link") and start + size < total:
            envelope["next"] = page[-1] if paging == "token" else f"?offset={start + size}"
        if not self.is_xml:
            records = [{"id": self.id_of(number), "title": self.titles[number]} for number in page]
            return json.dumps(envelope | {"results": records})
        items = [tag("item", tag("id", self.id_of(one)), tag("title", self.titles[one])) for one in page]
        if self.is_sru:
            records = tag("records", *(tag("record", tag("recordData", item)) for item in items))
            return tag("searchRetrieveResponse", tag("numberOfRecords", str(total)), records)
        return tag(
            "list", *(tag(name, str(value)) for name, value in envelope.items()), tag("results", *items)
        )
