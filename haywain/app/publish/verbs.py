"""The six verbs. Responses are joined from stored bytes, which is many times faster than building a tree."""

import heapq
import time
from collections.abc import Iterator
from functools import lru_cache

from haywain.app.publish.arguments import (
    NEVER,
    SECOND,
    Arguments,
    OaiError,
    Position,
    position_of,
    read_arguments,
)
from haywain.app.publish.catalog import Catalog, Collection
from haywain.ledger.offers import Offer
from haywain.metadata.mods_writer.markup import box, escape, leaf
from haywain.metadata.oai_formats import FORMATS, XSI, Packer, dublin_core

PAGE_BYTES = 8_000_000  # a page ends with the record that takes it past this

_OAI = "http://www.openarchives.org/OAI/2.0/"
_START = (
    f'<?xml version="1.0" encoding="UTF-8"?>\n<OAI-PMH xmlns="{_OAI}" xmlns:xsi="{XSI}"'
    f' xsi:schemaLocation="{_OAI} {_OAI}OAI-PMH.xsd">\n'
)


def respond(catalog: Catalog, query: str, url: str) -> bytes:
    now = time.time_ns()  # before anything is read, so that what this response lacks has a later datestamp
    answer, arguments = _Answer(catalog, url, now), {}
    try:
        arguments = read_arguments(query)
        verb = arguments["verb"]
        parts = [f"<{verb}>\n".encode(), *getattr(answer, verb)(arguments), f"</{verb}>".encode()]
    except OaiError as error:
        parts = [leaf("error", str(error), code=error.code).encode()]
    request = leaf("request", answer.url, **arguments)
    head = f"{_START}<responseDate>{_datestamp(now // SECOND)}</responseDate>\n{request}\n"
    return b"".join([head.encode(), *parts, b"\n</OAI-PMH>\n"])


class _Answer:
    def __init__(self, catalog: Catalog, url: str, now: int) -> None:
        self.publisher, self.collections = catalog.read()
        self.url, self.now, self._packer = self.publisher.url or url, now, Packer()
        self._name_start = f"oai:{self.publisher.identifier}"

    def Identify(self, arguments: Arguments) -> list[bytes]:
        firsts = (next(one.offers.between(-1, NEVER, with_documents=False), None) for one in self.collections)
        earliest = min((offer.time for offer in firsts if offer), default=self.now)
        elements = [
            f"<repositoryName>{escape(self.publisher.title)}</repositoryName>",
            leaf("baseURL", self.url),
            leaf("protocolVersion", "2.0"),
            *(leaf("adminEmail", address) for address in self.publisher.admin_email),
            leaf("earliestDatestamp", _datestamp(earliest // SECOND)),
            leaf("deletedRecord", "persistent"),
            leaf("granularity", "YYYY-MM-DDThh:mm:ssZ"),
        ]
        return [f"{element}\n".encode() for element in elements]

    def ListMetadataFormats(self, arguments: Arguments) -> Iterator[bytes]:
        if "identifier" in arguments:
            collection, offer = self._find(arguments["identifier"])
            if not (collection.source and offer.documents):
                raise OaiError("noMetadataFormats", "This record has been deleted.")
        for prefix, (namespace, schema) in FORMATS.items():
            parts = (
                leaf("metadataPrefix", prefix),
                leaf("schema", schema),
                leaf("metadataNamespace", namespace),
            )
            yield f"{box('metadataFormat', *parts)}\n".encode()

    def ListSets(self, arguments: Arguments) -> Iterator[bytes]:
        if "resumptionToken" in arguments:
            raise OaiError("badResumptionToken", "The list of sets has only one page.")
        self._require_sets()
        sets = {spec: (name, one.source) for one in self.collections for spec, name in one.sets.items()}
        for bearer in filter(None, (one.source for one in self.collections)):  # of a name that is shared
            sets |= {spec: (name, bearer) for spec, (name, _) in sets.items() if name == bearer.name}
        for spec, (name, source) in sorted(sets.items()):
            about = source and source.description
            description = box("setDescription", (about and dublin_core([("description", about)])) or "")
            yield f"{box('set', leaf('setSpec', spec), leaf('setName', name), description)}\n".encode()

    def GetRecord(self, arguments: Arguments) -> list[bytes]:
        collection, offer = self._find(arguments["identifier"])
        _check_format(arguments["metadataPrefix"])
        return [self._record(collection, offer, arguments["metadataPrefix"])]

    def ListRecords(self, arguments: Arguments) -> list[bytes]:
        """In order of datestamp, so a record that changes during a harvest moves to the end of the list."""
        position, with_metadata = position_of(arguments), arguments["verb"] == "ListRecords"
        _check_format(position.prefix)
        if position.set:
            self._require_sets()
        spans = [
            (one, _last_sent(one, position))
            for one in self.collections
            if one.since < position.before and (not position.set or position.set in one.sets)
        ]
        rest = heapq.merge(*(_entries(one, after, position.before, with_metadata) for one, after in spans))
        page, size = [], 0
        for datestamp, owner, offer, one in rest:
            last = datestamp, owner, offer.time
            page.append(
                self._record(one, offer, position.prefix) if with_metadata else self._header(one, offer)
            )
            if (size := size + len(page[-1])) > PAGE_BYTES or len(page) == self.publisher.page_size:
                break
        if not page:
            raise OaiError("noRecordsMatch", "No record has such a datestamp and set.")
        token, total = "", position.cursor + len(page)
        if next(rest, None):
            expected = position.size or sum(one.offers.count(after, position.before) for one, after in spans)
            following = Position(position.prefix, position.set, position.before, *last, cursor=total)
            following.size = total = max(expected, total + 1)
            token = following.token()
        if token or position.cursor:
            counts = f'completeListSize="{total}" cursor="{position.cursor}"'
            page.append(f"<resumptionToken {counts}>{token}</resumptionToken>\n".encode())
        return page

    ListIdentifiers = ListRecords

    def _require_sets(self) -> None:
        if not self.collections:
            raise OaiError("noSetHierarchy", "This repository has no sets yet.")

    def _find(self, identifier: str) -> tuple[Collection, Offer]:
        names = [identifier, identifier.removeprefix(self._name_start)]
        found = [(one, offer) for one in self.collections for offer in one.offers.named(*names)]
        if not (found and identifier.startswith("oai:")):
            raise OaiError("idDoesNotExist", "This repository has no record with that identifier.")
        return max(found, key=lambda pair: pair[1].time)

    def _header(self, collection: Collection, offer: Offer) -> bytes:
        status = "" if collection.source and offer.documents is not None else ' status="deleted"'
        name = self._name_start + offer.name if offer.name[0] == ":" else offer.name
        return (
            f"<header{status}><identifier>{name.replace('&', '&amp;')}</identifier>"
            f"<datestamp>{_datestamp(max(offer.time, collection.since) // SECOND)}</datestamp>"
            f"{collection.set_elements}</header>\n"
        ).encode()

    def _record(self, collection: Collection, offer: Offer, prefix: str) -> bytes:
        header = self._header(collection, offer)
        if not (collection.source and offer.documents):
            return b"<record>%b</record>\n" % header
        document = self._packer.unpack(offer.documents, prefix)
        return b"<record>%b<metadata>%b</metadata></record>\n" % (header, document)


def _check_format(prefix: str) -> None:
    if prefix not in FORMATS:
        raise OaiError("cannotDisseminateFormat", f"The formats are {' and '.join(FORMATS)}.")


def _last_sent(collection: Collection, position: Position) -> int:
    """The time up to which this source's records come before the position."""
    if (collection.since, collection.owner) > (position.datestamp, position.owner):
        return -1
    if collection.owner == position.owner:
        return position.time
    return position.datestamp - (collection.owner > position.owner)


def _entries(
    collection: Collection, after: int, before: int, with_documents: bool
) -> Iterator[tuple[int, str, Offer, Collection]]:
    for offer in collection.offers.between(after, before, with_documents=with_documents):
        yield max(offer.time, collection.since), collection.owner, offer, collection


@lru_cache(1024)
def _datestamp(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
