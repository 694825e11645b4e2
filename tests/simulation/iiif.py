"""A model IIIF provider."""

import json

from tests.simulation.provider import Provider
from tests.support.iiif import collection, manifest
from tests.support.web import Reply

TREES = {
    "flat": {"top": []},
    "nested": {"top": ["a", "b", "c"], "a": [], "b": [], "c": []},
    "deep": {"top": ["a", "b"], "a": ["c", "d"], "b": ["d"], "c": [], "d": []},
}


class IiifProvider(Provider):
    HABITS = Provider.HABITS | {
        "size": (4, 4, 7, 7, 10, 10, 14, 14, 20, 58),  # each record costs a request
        "tree": ("flat", "nested", "nested", "deep"),
        "paging": ("none", "next", "next", "template"),  # a template is one flat list
        "totals": (True, False, False),
        "version": (2, 2, 3),  # of collections without pages, which version 3 lacks
        "validators": ("etag", "last-modified", "none"),
        "new_members": ("last", "first", "anywhere"),
        "edits_reorder": (False, False, True),
        "serves_unlisted": (False, True),
    }
    SIGNS = {"names_last": (False, True)}
    WORTH_LOGGING = r'/m/(\d+)|"(total)"(:) (\d+)'

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.children = TREES["flat" if self.habits.paging == "template" else self.habits.tree]
        self.members = {name: [] for name in self.children}

    @classmethod
    def list_requests(cls, habits):
        collections = 1 if habits["paging"] == "template" else len(TREES[habits["tree"]])
        return collections + (0 if habits["paging"] == "none" else super().list_requests(habits))

    def source(self):
        if self.habits.paging == "template":
            return {"type": "iiif", "url": f"{self.url}/c/top?offset={{offset}}&limit={{limit}}"}
        return {"type": "iiif", "url": f"{self.url}/c/top"}

    def id_of(self, number):
        return f"{self.url}/m/{number}"

    def live(self):
        return {self.id_of(number): title for number, title in self.titles.items()}

    def may_have_gap(self, harvested):
        return not self.live()

    def apply(self, kind, number, random):
        if kind == "edit" and (not self.habits.edits_reorder or number in self.moved):
            return
        homes = [name for name, members in self.members.items() if number in members]
        for name in homes:
            self.members[name].remove(number)
        if kind == "delete":
            return
        if kind == "edit":
            self.moved.add(number)
        else:
            homes = dict.fromkeys(random.choices(list(self.members), k=random.choice((1, 1, 1, 2))))
        for name in homes:
            members = self.members[name]
            places = {"first": 0, "last": len(members), "anywhere": random.randint(0, len(members))}
            members.insert(places[self.habits.new_members], number)

    def is_list(self, request):
        return request.path.startswith("/c/")

    def answer(self, request):
        name = request.path.rpartition("/")[2]
        if self.is_list(request):
            document = self._collection(name, request.query)
        elif int(name) in self.titles or self.habits.serves_unlisted:
            document = manifest(self.id_of(name), self.titles.get(int(name), "Withdrawn"))
        else:
            return Reply("Not found", 404)
        return self.with_validators(request, json.dumps(document), "application/json")

    def _last_offset(self, name):
        return max(len(self.members[name]) - 1, 0) // self.page * self.page

    def cut_short(self, request):
        name, offset = request.path.rpartition("/")[2], int(request.query.get("offset", 0))
        if not (offset and offset < self._last_offset(name)):
            return None
        if self.habits.paging == "template":  # the offset is ignored
            return Reply(json.dumps(self._collection(name, request.query | {"offset": "0"})))
        return Reply(json.dumps(collection())) if self.habits.names_last else None

    def _collection(self, name, query):
        url, members = f"{self.url}/c/{name}", self.members[name]
        if self.children[name] or self.habits.paging == "none":
            return self._document(url, members, self.children[name], self.habits.version)
        total = {"total": len(members)} if self.habits.totals else {}
        if "offset" not in query:
            last = {"last": f"{url}?offset={self._last_offset(name)}"} if self.habits.names_last else {}
            return {"@id": url, "@type": "sc:Collection", "first": f"{url}?offset=0", **total, **last}
        start = int(query["offset"])
        end = start + min(self.page, int(query.get("limit", self.page)))
        page = self._document(f"{url}?offset={start}", members[start:end])
        if self.habits.paging == "template":
            return page | total
        following = {"next": f"{url}?offset={end}"} if end < len(members) else {}
        return page | {"within": url, "startIndex": start, **following}

    def _document(self, url, members, children=(), version=2):
        manifests, collections = map(self.id_of, members), [f"{self.url}/c/{name}" for name in children]
        if version == 3:
            items = [{"id": id, "type": "Collection"} for id in collections]
            items += [{"id": id, "type": "Manifest"} for id in manifests]
            return {"id": url, "type": "Collection", "items": items}
        return collection(manifests, collections, **{"@id": url})
