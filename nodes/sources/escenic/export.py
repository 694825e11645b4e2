"""Reads an export. All that decides an item's result, beyond its own bytes, goes into its context."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from haywain import xml
from haywain.batch import XML, Batch, Item
from haywain.chunks import chunks
from haywain.errors import Incomplete, Unreadable
from haywain.ledger.elements import NonRecordElement, NonRecordElements
from haywain.parallel import in_parallel
from haywain.run import Run
from nodes.sources.escenic.anchors import Anchors
from nodes.sources.escenic.binaries import Binaries, stated_location
from nodes.sources.escenic.lookups import Lookups, identify
from nodes.sources.escenic.markup import copies_in, database_names, home_section, section_names
from nodes.sources.escenic.parts import Foreign, Part, find_parts, pushed_part
from nodes.sources.escenic.settings import EscenicSource


def read_export(run: Run[EscenicSource]) -> Iterator[Batch]:
    with TemporaryDirectory(prefix="haywain-") as scratch:
        yield from _Export(run, find_parts(run, Path(scratch)), run.number).batches()


def read_pushed(run: Run[EscenicSource]) -> Iterator[Batch]:
    assert run.path
    return _Export(run, [pushed_part(run.path)], None).batches()


class _Element(NamedTuple):
    item: Item
    part: Part
    binary: str | None = None  # the location that it states for its file
    other: NonRecordElement | None = None  # where it is no content item


class _Export:
    def __init__(self, run: Run[EscenicSource], parts: list[Part], listed: int | None) -> None:
        """`listed` is the run whose listing has these elements; a push is no listing."""
        self.run, self.parts, self.listed = run, parts, listed
        self.non_records, self.binaries = NonRecordElements(run.ledger), Binaries(run)
        self.lookups = Lookups(parts, self.non_records)
        self.faults: dict[Part, Unreadable] = {}
        self.others_saved = 0
        self.unmatched = {id.strip() for id in run.source.missing_binaries}
        self.attached: set[Path | None] = set()  # XML files that are some item's binary

    def batches(self) -> Iterator[Batch]:
        run = self.run
        run.announce(0)
        for elements in chunks(self._elements(), 500, 2_000_000, lambda one: len(one.item.raw or b"")):
            yield self._batch(elements)
        for part, fault in self.faults.items():
            is_feed = isinstance(fault, Foreign) and fault.is_feed and any(one.root for one in self.parts)
            if not is_feed and part.path.resolve() not in self.attached:
                name = part.path.name if part.is_pushed else part.name
                run.fall_short(f"{name} {fault}; correct it, or take it out of the export.")
        if not (self.parts or run.result.causes):
            raise Incomplete(f"{run.path} holds no .xml file; check the source's `path`.")
        if self.unmatched and not run.result.causes:
            ids = ", ".join(sorted(self.unmatched)[:10])
            run.result.messages.append(
                f"No item has these ids of `missing_binaries`; check their spelling: {ids}"
            )
        run.listed_everything()

    def _elements(self) -> Iterator[_Element]:
        for part in self.parts:
            try:
                for element, repairs in part.children():
                    yield self._read(element, repairs, part)
            except Unreadable as error:
                self.faults[part] = error

    def _read(self, element: xml.Element, repairs: list[str], part: Part) -> _Element:
        raw, id = xml.to_bytes(element), identify(element)
        refs = self.lookups.refs(element, part) if b"id-ref" in raw else {}
        if (kind := xml.local_name(element)) != "content":
            other = NonRecordElement(id, kind, xml.to_bytes(xml.read(raw).root).decode(), part.root, refs)
            return _Element(Item(id, raw), part, other=other)
        self.unmatched -= {id, element.get("sourceid")}
        item = Item(id, raw, datestamp=element.get("last-modified"), repairs=repairs, media_type=XML)
        context: dict[str, Any] = {"aliases": database_names(element), "refs": refs}
        if (home := home_section(element)) is not None and not section_names(home):
            context["home"] = self.lookups.section(home, refs)
        context["people"] = self.lookups.people(element, refs)
        item.context = {name: value for name, value in context.items() if value}
        stated = stated_location(element)
        if stated and stated.lower().endswith(".xml") and not (part.url or part.is_pushed):
            self.attached.add(self.binaries.locate(stated, part))
        if self.run.source.anchors_feed and (copies := copies_in(element)):
            item.context |= self._links(item, element, copies)
            if len(item.context.get("links") or ()) == len(copies):
                note = f"RELATIONS_CAN_BE_REPLACED: links restored from anchors_feed: {len(copies)}"
                item.repairs = [*repairs, note]
        return _Element(item, part, stated)

    def _batch(self, elements: list[_Element]) -> Batch:
        run, items = self.run, [one.item for one in elements if not one.other]
        if others := [one.other for one in elements if one.other]:
            self.non_records.save(others, self.listed, self.others_saved)
            self.others_saved += len(others)
        jobs = [(one.item, one.binary, one.part) for one in elements if one.binary is not None]
        earlier = self._stored([item for item, *_ in jobs])

        def examine(job: tuple[Item, str, Part]) -> None:
            item, stated, part = job
            run.check_cancelled()
            before = (earlier[item.id].context or {}).get("binary", {}) if item.id in earlier else {}
            try:
                item.context = (item.context or {}) | {"binary": self.binaries.examine(stated, part, before)}
            except Incomplete as error:
                item.set_aside("unfetched", "BINARY_UNFETCHED", str(error))
                item.raw = None

        list(map(examine, jobs) if run.path else in_parallel(examine, jobs, run.source.connections))
        run.announce(len(items))
        return Batch(items)

    def _stored(self, items: list[Item]) -> dict[str, Item]:
        entries = self.run.ledger.entries([item.id for item in items])
        return {item.id: item for item in self.run.ledger.items(list(entries.values()))}

    def _links(self, item: Item, content: xml.Element, copies: list[xml.Element]) -> dict[str, Any]:
        """An article keeps the links that it once got, when it leaves the feed or the feed is down."""
        anchors = self._anchors
        links = anchors and anchors.missing_links(
            content, copies, lambda one: self.lookups.headlines[one] == 1
        )
        if links is None and (earlier := self._stored([item]).get(item.id)) and earlier.raw == item.raw:
            links = (earlier.context or {}).get("links")
        return {} if links is None and not anchors else {"links": links}

    @cached_property
    def _anchors(self) -> Anchors | None:
        try:
            return Anchors(self.run)
        except Incomplete as error:
            self.run.fall_short(str(error))
            return None
