"""The protocol: Sickle, over our HTTP and our parsing, since its own parser drops data without a word."""

from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from sickle import Sickle
from sickle.iterator import OAIResponseIterator

from haywain.batch import Item
from haywain.errors import Incomplete, Unreadable
from haywain.http.client import Client, FetchError
from haywain.http.response import Response
from nodes.sources.oai.pages import OaiPage, read_page

MADE_UP = "haywain-does-not-exist"  # a set or id, to see how a server answers for one that it lacks
NOT_FOUND = "NOT_FOUND"


class Answer(NamedTuple):
    """To GetRecord."""

    item: Item
    sets: list[str]
    status: int | None = None  # where HTTP gave no OAI-PMH response; no answer at all counts as 503


class OaiError(Incomplete):
    def __init__(self, message: str, codes: set[str]) -> None:
        super().__init__(message)
        self.codes = codes


class Server(Sickle):
    def __init__(self, http: Client, url: str, prefix: str = "oai_dc", trusts_sizes: bool = True) -> None:
        super().__init__(url, iterator=OAIResponseIterator)
        self.http, self.url, self.prefix, self.trusts_sizes = http, url, prefix, trusts_sizes
        self._repeats_prefix = False  # against the protocol, some servers want it beside a token

    def harvest(self, retries: int | None = None, **arguments: Any) -> OaiPage:
        """Sickle's hook for one request."""
        try:
            return self._ask(arguments, retries)
        except (OaiError, FetchError) as error:
            if self._repeats_prefix or not (_continues_records(arguments) and _blames_arguments(error)):
                raise
            with suppress(OaiError, FetchError):
                page = self._ask(arguments | {"metadataPrefix": self.prefix}, retries)
                self._repeats_prefix = True
                return page
            raise

    def _ask(self, arguments: dict[str, str], retries: int | None) -> OaiPage:
        url = self.url_for(**arguments)

        def parse(response: Response) -> OaiPage:
            page = read_page(response.body, response.charset)
            # Whole records answer any question about records, and the simplest servers send nothing else.
            about_records = page.verb == "ListRecords" and arguments["verb"] in (
                "ListIdentifiers",
                "GetRecord",
            )
            if not (page.errors or page.verb == arguments["verb"] or about_records):
                raise Unreadable(f"answered {page.verb}, not {arguments['verb']}")
            return page

        try:
            page: OaiPage = self.http.get(url, parse, retries=retries).parsed
        except FetchError as error:
            page = _error_page(error)
        if page.errors.keys() - {"noRecordsMatch"}:
            remedy = self._remedy(page) if arguments["verb"] == "ListRecords" else "tell the provider."
            raise OaiError(self.http.redact(f"{url} answered {page.complaint}; {remedy}"), set(page.errors))
        return page

    def url_for(self, **arguments: str) -> str:
        if self._repeats_prefix and _continues_records(arguments):
            arguments["metadataPrefix"] = self.prefix
        return f"{self.url}{'&' if '?' in self.url else '?'}{urlencode(arguments, quote_via=quote)}"

    def pages(self, verb: str, **arguments: str | None) -> Iterator[OaiPage]:
        yield from getattr(self, verb)(**{key: value for key, value in arguments.items() if value})

    def record(self, id: str) -> Answer:
        """A record that cannot be had is marked so, and fails alone."""
        item = Item(id)
        try:
            page = self.harvest(verb="GetRecord", identifier=id, metadataPrefix=self.prefix)
        except (FetchError, OaiError) as error:
            unknown = isinstance(error, OaiError) and "idDoesNotExist" in error.codes
            item.set_aside("unfetched", NOT_FOUND if unknown else "FETCH_FAILED", str(error))
            return Answer(item, [], (error.status or 503) if isinstance(error, FetchError) else None)
        item.set_aside(
            "unfetched", "FETCH_FAILED", "GetRecord does not give it; ask the provider to correct it."
        )
        found = (one for one in page.items if one.id == id)
        newest = max(found, key=lambda one: (one.datestamp or "", one.state != "deleted"), default=item)
        return Answer(newest, page.sets.get(id, []))

    def first_page(self, set: str | None) -> OaiPage:
        """Of a whole list's identifiers."""
        return next(self.pages("ListIdentifiers", metadataPrefix=self.prefix, set=set))

    @cached_property
    def _identity(self) -> OaiPage | None:
        """Without it, we assume the least: days, and no record of deletions."""
        with suppress(FetchError, OaiError):
            return self.harvest(verb="Identify", retries=0)
        return None

    @property
    def has_seconds(self) -> bool:
        return bool(self._identity and "hh:mm:ss" in "".join(self._identity.texts("granularity")))

    @property
    def keeps_deletions(self) -> bool:
        return bool(self._identity and self._identity.texts("deletedRecord") == ["persistent"])

    def formats(self) -> list[str]:
        return self.harvest(verb="ListMetadataFormats").texts("metadataFormat/metadataPrefix")

    def sets(self) -> dict[str, str]:
        """Their names, by setSpec."""
        found: dict[str, str] = {}
        try:
            for page in islice(self.pages("ListSets"), 2000):
                before = len(found)
                for element in page.root.iterfind("*/{*}set"):
                    spec, name = (
                        element.findtext(f"{{*}}{tag}", "").strip() for tag in ("setSpec", "setName")
                    )
                    found[spec] = name
                if len(found) == before:
                    break
        except OaiError as error:
            if "noSetHierarchy" not in error.codes:
                raise
        return found

    def check_set(self, spec: str) -> None:
        """Most servers answer for a set that does not exist as for one that is empty."""
        if spec not in (sets := self.sets()):
            by_name = {name.lower(): key for key, name in sets.items()} | {key.lower(): key for key in sets}
            similar = dict.fromkeys(
                by_name[name] for name in get_close_matches(spec.lower(), by_name, 8, 0.4)
            )
            listed = ", ".join(f"{key} ({sets[key]})" for key in list(similar or sets)[:5])
            offer = f"Similar sets: {listed}." if sets else "It has no sets at all."
            raise Incomplete(f"{self.url} has no set '{spec}'; correct the source's `set`. {offer}")

    def _remedy(self, page: OaiPage) -> str:
        if "cannotDisseminateFormat" in page.errors:
            with suppress(Incomplete):
                return f"set `metadata_prefix` to one of: {', '.join(self.formats())}."
        if "noSetHierarchy" in page.errors:
            return "take `set` out of the source."
        return "check the source's keys, or run again later."


def _continues_records(arguments: dict[str, str]) -> bool:
    return "resumptionToken" in arguments and arguments["verb"] in ("ListRecords", "ListIdentifiers")


def _blames_arguments(error: OaiError | FetchError) -> bool:
    if isinstance(error, FetchError):
        return error.status in (400, 422)
    return bool(error.codes & {"badArgument", "cannotDisseminateFormat"})


def _error_page(error: FetchError) -> OaiPage:
    """Some servers send OAI-PMH errors with an HTTP error status."""
    with suppress(Unreadable):
        if error.response and (page := read_page(error.response.body)).errors:
            return page
    raise error
