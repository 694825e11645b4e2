"""An OAI-PMH provider, to be mounted on a Web. It is correct until a test tells it not to be."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from operator import methodcaller
from xml.sax.saxutils import escape

from tests.support.web import Reply

DC = (
    '<oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/" '
    'xmlns:dc="http://purl.org/dc/elements/1.1/">{}</oai_dc:dc>'
)


@dataclass
class Held:
    id: str
    stamp: str
    metadata: str
    title: str = ""
    sets: tuple = ()
    deleted: bool = False

    def header(self, length=20):
        status = ' status="deleted"' if self.deleted else ""
        sets = "".join(f"<setSpec>{escape(name)}</setSpec>" for name in self.sets)
        stamp = f"<datestamp>{self.stamp[:length]}</datestamp>"
        return f"<header{status}><identifier>{escape(self.id)}</identifier>{stamp}{sets}</header>"

    def record(self, length=20):
        metadata = f"<metadata>{self.metadata}</metadata>" if self.metadata and not self.deleted else ""
        return f"<record>{self.header(length)}{metadata}</record>"


class Provider:
    def __init__(self, count=0, *, page=10, deletions="no", seconds=True, sizes=True, order="stamp"):
        self.page, self.deletions, self.seconds, self.sizes, self.order = (
            page,
            deletions,
            seconds,
            sizes,
            order,
        )
        self.now = datetime(2020, 1, 1, tzinfo=UTC)  # far from the client's clock
        self.held, self.sets = {}, {}
        self.token, self.size_error = TOKEN, 0
        self.dates = "obeyed"  # or "ignored", or "forgotten" after the first page
        self.fault = lambda query, reply: reply  # sees each reply, and may give another
        self.asked = []
        self._lists, self._cache = [], {}
        for number in range(count):
            self.put(number)
        self.tick(days=3)

    def tick(self, **span):
        self.now += timedelta(**span)
        return self.now.strftime("%Y-%m-%dT%H:%M:%SZ")

    def put(self, number, title=None, *, metadata=None, stamp=None, sets=()):
        title = title or f"Title {number} of AT&T"
        if metadata is None:
            metadata = DC.format(f"<dc:title>{escape(title)}</dc:title><dc:date>1901</dc:date>")
        self.held[id_of(number)] = Held(id_of(number), stamp or self.tick(hours=1), metadata, title, sets)
        self._cache.clear()

    def delete(self, number, *, silently=False):
        held = self.held.pop(id_of(number))
        if self.deletions != "no" and not silently:
            self.held[held.id] = Held(held.id, self.tick(hours=1), "", sets=held.sets, deleted=True)
        self._cache.clear()

    def titles(self):
        return {held.id: held.title for held in self.held.values() if not held.deleted}

    def requests(self, verb):
        return [query for query in self.asked if query["verb"] == verb]

    def __call__(self, request):
        self.asked.append(query := request.query)
        answer = getattr(self, f"_{query.get('verb')}", lambda query: error("badVerb"))(query)
        return self.fault(query, Reply(self.envelope(answer), headers={"Content-Type": "text/xml"}))

    def envelope(self, answer):
        return (
            '<?xml version="1.0" encoding="UTF-8"?><OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">'
            f"<responseDate>{self.tick()}</responseDate><request>here</request>{answer}</OAI-PMH>"
        )

    @property
    def _length(self):
        return 20 if self.seconds else 10

    def _Identify(self, query):
        granularity = "YYYY-MM-DDThh:mm:ssZ"[: self._length]
        return (
            "<Identify><repositoryName>Example repository</repositoryName>"
            "<earliestDatestamp>2099-01-01</earliestDatestamp>"  # false, as it so often is
            f"<deletedRecord>{self.deletions}</deletedRecord><granularity>{granularity}</granularity></Identify>"
        )

    def _ListMetadataFormats(self, query):
        formats = "<metadataFormat><metadataPrefix>oai_dc</metadataPrefix></metadataFormat>"
        return f"<ListMetadataFormats>{formats}</ListMetadataFormats>"

    def _ListSets(self, query):
        entry = "<set><setSpec>{}</setSpec><setName>{}</setName></set>"
        sets = "".join(entry.format(escape(spec), escape(name)) for spec, name in self.sets.items())
        return f"<ListSets>{sets}</ListSets>" if sets else error("noSetHierarchy")

    def _GetRecord(self, query):
        held = self.held.get(query["identifier"])
        return f"<GetRecord>{held.record(self._length)}</GetRecord>" if held else error("idDoesNotExist")

    def _ListRecords(self, query):
        verb, offset = query["verb"], offset_of(query)
        if "resumptionToken" in query:
            if len(query) > 2 or not query["resumptionToken"].startswith(self.token):
                return error("badResumptionToken")
            number = int(query["resumptionToken"].split("/")[1])
        else:
            bounds = {len(query[key]) for key in ("from", "until") if key in query}
            if len(bounds) > 1 or not bounds <= {10, self._length}:
                return error("badArgument")
            if query["metadataPrefix"] != "oai_dc":
                return error("cannotDisseminateFormat")
            self._lists.append(query)
            number = next(n for n in range(len(self._lists) - 1, -1, -1) if self._lists[n] is query)
        obeyed = self.dates == "obeyed" or (self.dates == "forgotten" and not offset)
        matching = self._matching(self._lists[number], obeyed)
        if not matching and not offset:
            return error("noRecordsMatch")
        show = methodcaller("record" if verb == "ListRecords" else "header", self._length)
        body = "".join(show(held) for held in matching[offset : offset + self.page])
        token = f"{self.token}/{number}/{offset + self.page}" if offset + self.page < len(matching) else ""
        size = f' completeListSize="{len(matching) + self.size_error}"' if self.sizes else ""
        return f"<{verb}>{body}<resumptionToken{size}>{escape(token)}</resumptionToken></{verb}>"

    _ListIdentifiers = _ListRecords

    def _matching(self, query, obeyed):
        start, until = (query.get("from", ""), query.get("until", "9")) if obeyed else ("", "9")
        key = start, until, query.get("set")
        if key not in self._cache:
            matching = [
                held
                for held in self.held.values()
                if start <= held.stamp and held.stamp[: len(until)] <= until
            ]
            matching = [held for held in matching if key[2] in (None, *held.sets)]
            orders = {
                "stamp": lambda held: (held.stamp, held.id),
                "id": lambda held: held.id[::-1],
                "number": lambda held: 0,
            }
            self._cache[key] = sorted(
                matching, key=orders.get(self.order, orders["stamp"]), reverse=self.order == "newest"
            )
        return self._cache[key]


TOKEN = "a%2F+b:c&d= e"  # spoilt by being encoded twice, or not at all


def id_of(number):
    return f"oai:example.org:{number}"


def offset_of(query):
    """Where in its list the page that is asked for starts."""
    return int(query.get("resumptionToken", "0").rpartition("/")[2])


def error(code):
    return f'<error code="{code}">as it says</error>'
