"""A source's `detail`: each listed record is fetched from a URL of its own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import quote

from haywain import jsonpaths, xml, xpaths
from haywain.batch import JSON, XML, Batch, Item
from haywain.errors import Excluded, RecordError, Refused, Unreadable
from haywain.http.response import Response
from haywain.ledger.seen import Seen
from haywain.metadata.links import is_web, resolve, without_session
from haywain.metadata.marc import iso2709
from haywain.metadata.marc.status import is_deleted
from haywain.record import Record
from haywain.run import Run
from nodes.extract.documents import Format
from nodes.extract.fetcher import Download, Fetcher
from nodes.extract.likeness import SAMPLE, Likeness, OwnIds, has_lost_most_fields
from nodes.extract.service_errors import check_json, check_xml
from nodes.extract.settings import PLACEHOLDER, DocumentSource
from nodes.extract.unpaged import withhold_secrets
from nodes.filters.rules import LISTED, check_filters

_ACCEPT = "application/json, application/xml, text/xml, application/ld+json, */*;q=0.1"


class Details:
    def __init__(self, run: Run[DocumentSource], format: Format) -> None:
        self._run, self._format, self._urls = run, format, Seen()
        self._owners = Seen()  # by URL, the id of the record that is there
        self._open = Seen()  # the ids whose first row meets no `exclude`
        self._fetcher = Fetcher(run, resume=not run.pushed) if run.source.detail else None

    def close(self) -> None:
        self._urls.close()
        self._owners.close()
        self._open.close()

    def of(self, listed: Iterator[Batch]) -> Iterator[Batch]:
        """Without `detail`, the listed records are the records."""
        if not self._fetcher:
            return listed
        fetched = self._fetcher.fetch(self._downloads(batch.items) for batch in listed)
        checked = (self._refuse_shrunken([*map(self._checked, downloads)]) for downloads in fetched)
        return (Batch(self._with_rows(items)) for items in checked)

    def finish(self) -> Iterator[Batch]:
        if self._fetcher and not self._run.pushed:
            yield self._fetcher.finish()

    @cached_property
    def _learnt(self) -> tuple[Likeness, OwnIds]:
        ledger = self._run.ledger
        stored = ledger.items(ledger.select.live().first(SAMPLE // 2).all())
        return Likeness(stored), OwnIds(stored)

    def _with_rows(self, items: list[Item]) -> list[Item]:
        """A row in the list counts even if its `detail` has not changed, or cannot be fetched."""
        ledger, unchanged = self._run.ledger, {item.id: item for item in items if item.unchanged}
        entries = ledger.entries(unchanged)
        for stored in ledger.items(one for one in entries.values() if one.block is not None):
            item, entry = unchanged[stored.id], entries[stored.id]
            if item.context != stored.context or entry.mapping is None:
                item.raw, item.base, item.media_type = stored.raw, stored.base, stored.media_type
                item.unchanged, item.validators = False, entry.validators
                item.repairs = entry.repairs.split("\n") if entry.repairs else None
        for item in items:
            if item.state == "unfetched" and (error := self._exclusion(item)):
                item.set_aside("excluded", error.reason, str(error))
        return items

    def _exclusion(self, item: Item) -> Excluded | None:
        """By its row alone."""
        row = Record(item.id, fields=(item.context or {}).get(LISTED, {}))
        try:
            check_filters(row, {}, self._run.source.exclude)
        except Excluded as error:
            return error
        return None

    def _checked(self, download: Download) -> Item:
        run, item = self._run, download.item
        withhold_secrets(run, item)
        if download.url and item.base and item.base != download.url:
            if (owner := self._owners.stamps([item.base]).get(item.base, item.id)) != item.id:
                return _same_as(item, owner or "")
            self._owners.add({item.base: item.id})
        if item.raw and is_deleted(item.raw):
            return Item(item.id, state="deleted")
        likeness, own_ids = self._learnt
        other = item.raw and own_ids.other_id(item)
        if other and (self._urls.stamps([other]) or run.ledger.select.with_ids([other]).live().count()):
            return _same_as(item, other)
        if other and not run.options.accept_deletions:
            self._refuse(item, f"states another id, {other}")
        if item.raw and not (run.options.accept_deletions or likeness.accepts(item)):
            self._refuse(item, "looks like a message, not a record")
        return item

    def _refuse_shrunken(self, items: list[Item]) -> list[Item]:
        """An edit to the source may ask for other documents, and is left to the guard."""
        run, fetched = self._run, {item.id: item for item in items if item.raw}
        entries = [] if run.options.accept_deletions else run.ledger.entries(fetched).values()
        for stored in run.ledger.items(one for one in entries if one.version and one.mapping == run.mapping):
            if has_lost_most_fields(stored, fetched[stored.id]):
                self._refuse(fetched[stored.id], "has lost most of its fields")
        return items

    def _refuse(self, item: Item, fault: str) -> None:
        begins = " ".join((item.raw or b"")[:100].decode(errors="ignore").split())
        item.raw = item.validators = item.repairs = None
        item.set_aside(
            "unfetched",
            "NOT_A_RECORD",
            f"Its `detail` {fault}: {begins}. Run again later, or, "
            f"if it is the record, run `haywain run {self._run.source.name} --accept-deletions`.",
        )

    def _downloads(self, items: list[Item]) -> list["_Detail"]:
        run, downloads = self._run, []
        urls = self._urls.stamps([item.id for item in items])
        for item in items:
            if url := self._url(item) if item.state == "ok" else "":
                item = self._to_fetch(item)
            if item.id not in urls:
                urls[item.id] = url
                downloads.append(_Detail(item, url))
                if run.source.exclude and not self._exclusion(item):
                    self._open.add({item.id: None})
            elif urls[item.id] == url:
                run.result.outcomes.add("duplicate")
                if self._exclusion(item) and self._open.stamps([item.id]):
                    run.fall_short(
                        f"{item.id} is listed again in a row that meets `exclude`; remove one row."
                    )
            else:
                run.fall_short(
                    f"Two different records have the id {item.id}: {urls[item.id]} and {url}. "
                    "Only the first is kept; correct the source's `id`."
                )
        self._urls.add(urls)
        owners = {one.url: one.item.id for one in downloads if one.url}
        for url, owner in self._owners.stamps(list(owners)).items():
            if owner and self._urls.stamps([owner]).get(owner) != url:  # it was redirected there
                run.fall_short(
                    f"The records {owner} and {owners[url]} both lead to {url}; tell its provider."
                )
        self._owners.add({**owners})
        return downloads

    def _to_fetch(self, listed: Item) -> Item:
        """It keeps the whole row, so that a filter which is added later finds it in the ledger."""
        try:
            fields = self._format.fields_of(listed, self._run.source)
        except (RecordError, Unreadable):  # a row need not be a sound record
            fields = {}
        context = {LISTED: fields} if fields else None
        return Item(listed.id, context=context, is_unmarked=listed.is_unmarked, columns=listed.columns)

    def _url(self, item: Item) -> str:
        """Empty, with the item set aside, where it lacks a value."""
        source, template = self._run.source, self._run.source.detail or ""
        values = {
            name: item.id if name == "id" else self._format.value_of(item, name, source)
            for name in PLACEHOLDER.findall(template)
        }

        def fill(found: re.Match[str]) -> str:
            value = values[found[1]] or ""
            if not found.start():
                return without_session(resolve(item.base, value))
            is_path = "?" not in template[: found.start()] and not {".", ".."} & set(value.split("/"))
            return quote(value, safe="/:" if is_path else "")

        missing = [name for name, value in values.items() if not value or value in (".", "..")]
        if not missing and is_web(url := PLACEHOLDER.sub(fill, template)):
            return url
        fault = f"has no value for {{{missing[0]}}}" if missing else "gives no web address"
        item.raw = item.parsed = None
        item.set_aside("unfetched", "NO_DETAIL_URL", f"It {fault} in `detail`; correct it, or that key.")
        return ""


def _same_as(item: Item, other: str) -> Item:
    detail = f"Its `detail` leads to the record {other}; ask the provider to mend that, or to list only one."
    return Item(item.id, context=item.context, state="unfetched", reason="SAME_AS_ANOTHER", detail=detail)


@dataclass(eq=False)
class _Detail(Download):
    def fetch(self, run: Run[Any], validators: str | None) -> None:
        if not self.url:
            return
        # What was stored under another `detail_record` must be fetched again.
        item, selector = self.item, f"\n\n{run.source.detail_record or ''}"
        response = run.http.get(
            self.url,
            lambda response: _take_record(item, response, run.source),
            validators=validators.removesuffix(selector)
            if validators and validators.endswith(selector)
            else None,
            accept=_ACCEPT,
        )
        item.unchanged, item.base = response.not_modified, without_session(response.url)
        item.validators = response.validators and response.validators + selector


def _take_record(item: Item, response: Response, source: DocumentSource) -> None:
    body, selector = response.body, source.detail_record
    try:
        if body.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1] in (b"{", b"["):
            check_json(value := jsonpaths.parse_exactly(body, response.charset), is_record=not selector)
            found = jsonpaths.records_in(value, selector) or []
            raws, media_type = [jsonpaths.encode_exactly(one) for one in found], JSON
            item.repairs = None if response.charset else jsonpaths.repairs_of(body)
        elif body[:5].isdigit() and b"\x1d" in body:  # ISO 2709 starts with its length
            raws, media_type = [one + b"\x1d" for one in body.split(b"\x1d")[:-1]], iso2709.MEDIA_TYPE
        else:
            document = xml.read(body, response.charset)
            check_xml(document.root, is_record=not selector)
            elements = xpaths.records_in(document.root, selector, source.namespaces)
            raws, media_type = list(map(xml.to_bytes, elements)), XML
            item.repairs = document.repairs_in(document.root) or None
    except ValueError as error:
        raise Refused(f"does not suit `detail_record: {selector}` ({error}); correct that key") from None
    if not raws or raws[0] == b"{}":
        raise Unreadable(f"has no record at `detail_record: {selector}`" if selector else "has no record")
    if len(raws) > 1:
        raise Refused(f"has {len(raws):,} records where one is expected; pick it with `detail_record`")
    item.raw, item.media_type = raws[0], media_type
