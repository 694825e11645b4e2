"""A source's `detail`: each listed record is fetched from a URL of its own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import quote

from haywain import jsonpaths, xml, xpaths
from haywain.batch import JSON, XML, Batch, Item
from haywain.errors import Refused, Unreadable
from haywain.http.response import Response
from haywain.ledger.seen import Seen
from haywain.metadata.links import is_web, resolve, without_session
from haywain.metadata.marc import iso2709
from haywain.metadata.marc.status import is_deleted
from haywain.run import Run
from nodes.extract.documents import Format
from nodes.extract.fetcher import Download, Fetcher
from nodes.extract.likeness import SAMPLE, Likeness
from nodes.extract.service_errors import check_json, check_xml
from nodes.extract.settings import PLACEHOLDER, DocumentSource
from nodes.extract.unpaged import withhold_secrets

_ACCEPT = "application/json, application/xml, text/xml, application/ld+json, */*;q=0.1"


class Details:
    def __init__(self, run: Run[DocumentSource], format: Format) -> None:
        self._run, self._format, self._urls = run, format, Seen()
        self._owners = Seen()  # by URL, the id of the record that is there
        self._fetcher = Fetcher(run, resume=not run.pushed) if run.source.detail else None

    def close(self) -> None:
        self._urls.close()
        self._owners.close()

    def of(self, listed: Iterator[Batch]) -> Iterator[Batch]:
        """Without `detail`, the listed records are the records."""
        if not self._fetcher:
            return listed
        fetched = self._fetcher.fetch(self._downloads(batch.items) for batch in listed)
        return (Batch([self._checked(download) for download in downloads]) for downloads in fetched)

    def finish(self) -> Iterator[Batch]:
        if self._fetcher and not self._run.pushed:
            yield self._fetcher.finish()

    @cached_property
    def _likeness(self) -> Likeness:
        ledger = self._run.ledger
        return Likeness(ledger.items(ledger.select.live().first(SAMPLE // 2).all()))

    def _checked(self, download: Download) -> Item:
        run, item = self._run, download.item
        withhold_secrets(run, item)
        if download.url and item.base and item.base != download.url:
            if (owner := self._owners.stamps([item.base]).get(item.base, item.id)) != item.id:
                detail = (
                    f"Its `detail` leads to the record {owner}; ask the provider to list only one of them."
                )
                return Item(item.id, state="unfetched", reason="SAME_AS_ANOTHER", detail=detail)
            self._owners.add({item.base: item.id})
        if item.raw and is_deleted(item.raw):
            return Item(item.id, state="deleted")
        if item.raw and not (run.options.accept_deletions or self._likeness.accepts(item)):
            begins = " ".join(item.raw[:100].decode(errors="ignore").split())
            item.raw = item.validators = item.repairs = None
            item.set_aside(
                "unfetched",
                "NOT_A_RECORD",
                f"Its `detail` looks like a message, not a record: {begins}. Run again later, or, "
                f"if it is the record, run `haywain run {run.source.name} --accept-deletions`.",
            )
        return item

    def _downloads(self, items: list[Item]) -> list["_Detail"]:
        run, downloads = self._run, []
        urls = self._urls.stamps([item.id for item in items])
        for item in items:
            url = self._url(item) if item.state == "ok" else ""
            if item.id not in urls:
                urls[item.id] = url
                downloads.append(_Detail(Item(item.id) if url else item, url))
            elif urls[item.id] == url:
                run.result.outcomes.add("duplicate")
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
