"""One feed document: what it says of itself, and its items."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from w3lib.encoding import read_bom

from haywain import xml
from haywain.batch import XML, Item
from haywain.decoding import REPAIR, REPAIR_MARK, choose_encoding, declared_charset
from haywain.errors import Unreadable
from haywain.metadata.feeds.names import base_of, is_atom, is_feed_tag, name_of, relation_of
from haywain.metadata.feeds.texts import prose_of
from haywain.metadata.feeds.times import OWN_ZONES, has_own_zones, sortable_time
from haywain.metadata.links import is_web, resolve, unescaped, without_scheme, without_session
from haywain.xml import Element

ENCODING = "encoding"  # in an item's context: what it was decoded from, unless that is UTF-8

_DECLARATION = re.compile(r"\A\s*<\?xml\s[^>]*>")
_WORDPRESS = re.compile(r"wordpress\.(org|com)|^wordpress|/\?(post_type=[\w-]+&(#038;)?)?p=\d+$").search
_TOMBSTONE = "{http://purl.org/atompub/tombstones/1.0}deleted-entry"


class Feed:
    def __init__(
        self, data: bytes, charset: str | None = None, url: str = "", header_charset: str | None = None
    ) -> None:
        self.url = url  # after redirects
        self._document = xml.read(data, charset)
        self._data, self.is_ascii = data, data.isascii()
        is_plain = not (self._document.is_repaired or self.is_ascii)
        self.encoding = (not is_plain and choose_encoding(data, charset, default="utf-8")) or "utf-8"
        self.release_encoding = _as_release_chose(declared_charset(data) or header_charset)
        root = self._document.root
        kind = xml.local_name(root).lower()
        channel = next((child for child in root if xml.local_name(child).lower() == "channel"), None)
        if kind not in ("feed", "entry", "deleted-entry", "channel") and (
            kind not in ("rss", "rdf") or channel is None
        ):
            raise Unreadable(f"is XML, but not an RSS or Atom feed (its root is <{kind}>)")
        channel = root if channel is None else channel
        # Some feeds put themselves in a namespace of their own making.
        if not is_feed_tag(str(channel.tag)) and kind != "deleted-entry":
            for element in list(root.iter(str(channel.tag).rpartition("}")[0] + "}*")):
                element.tag = xml.local_name(element)
        self._entries: list[Element] = []
        self._head: dict[str, list[Element]] = {}
        if kind == "entry":
            self._entries.append(root)
        else:
            self._find_entries(root, channel)

        # A saved or pushed feed has no address but the one that it states.
        self._base = url or next(filter(is_web, [self._link("self"), self._link("alternate")]), "")
        for element in () if kind == "entry" else dict.fromkeys([root, channel]):
            self._base = base_of(element, self._base)
        self.home = without_scheme(resolve(self._base, self._link("alternate"))).rstrip("/")
        self.id = next(((one.text or "").strip() for one in self._head.get("id", ())), "")
        self.next = self._address("next") or self._address("prev-archive")
        self.previous = self._address("previous") or self._address("prev")
        self.first, self.last = self._address("first"), self._address("last")
        total = (channel.findtext("{*}totalResults") or "").strip()  # of OpenSearch
        self.size = len(self._entries)
        self.total = int(total) if re.fullmatch("[0-9]{1,12}", total) else 0
        self.leads_to_archive = bool(self.next) and not self._link("next")
        self.tombstones = [  # the guid of each, and its time
            (without_scheme(one.get("ref", "").strip()), _time_or_day(one.get("when", "").strip()))
            for one in root.iter(_TOMBSTONE)
        ]

    @property
    def built(self) -> str:
        """When the document says that it was made, as a sortable time."""
        stated = (one for name in ("lastbuilddate", "updated") for one in self._head.get(name, ()))
        return next((sortable_time((one.text or "").strip()) for one in stated), "")

    @property
    def is_wordpress(self) -> bool:
        """Sites often hide the generator, but seldom change the form of their guids."""
        signs = [f"{one.text} {one.values()}".lower() for one in self._head.get("generator", ())]
        signs += [entry.findtext("guid", "").strip() for entry in self._entries[:1]]
        return any(map(_WORDPRESS, signs))

    def items(self) -> list[Item]:
        """Its entries, as yet without ids."""
        base, context, repairs_in = self._base, self._context(), self._document.repairs_in
        return [
            Item("", xml.to_bytes(entry), entry, base, context, repairs=repairs_in(entry), media_type=XML)
            for entry in self._entries
        ]

    def items_in(self, encoding: str) -> list[Item]:
        """Its entries as they read in a wrong encoding, or none if that makes no difference."""
        with suppress(Unreadable, UnicodeError):
            if not (self.is_ascii or read_bom(self._data)[0]):
                text = self._data.decode(encoding, REPAIR).replace(REPAIR_MARK, "")
                return Feed(_DECLARATION.sub("", text).encode(), None, self.url).items()
        return []

    def _find_entries(self, parent: Element, channel: Element) -> None:
        """Items are in the channel, or beside it, or in some wrapper within it."""
        for child in parent:
            name = name_of(str(child.tag))
            if name in ("item", "entry"):
                self._entries.append(child)
                continue
            if parent is channel:
                self._head.setdefault(name, []).append(child)
            self._find_entries(child, channel)

    def _link(self, relation: str) -> str:
        return next((href for href, _ in self._links(relation)), "")

    def _address(self, relation: str) -> str:
        found = (resolve(base_of(link, self._base), href) for href, link in self._links(relation))
        return unescaped(next(found, ""))

    def _links(self, relation: str) -> Iterator[tuple[str, Element]]:
        for link in self._head.get("link", ()):
            if relation_of(link) == relation and (href := (link.get("href") or link.text or "").strip()):
                yield href, link

    def _context(self) -> dict[str, Any] | None:
        """Fields for the items that lack them. In Atom, the feed's author and rights are theirs.

        `home` is no field: it tells an item's own page from the feed's. Nor are the encoding and zones.
        """
        rights = (prose_of(one) for one in self._head.get("rights", ()) if is_atom(str(one.tag)))
        titles = (prose_of(title, is_title=True) for title in self._head.get("title", [])[:1])
        authors = ((author.findtext("{*}name") or "").strip() for author in self._head.get("author", ()))
        languages = ((one.text or "").strip() for one in self._head.get("language", ()))
        found = {
            OWN_ZONES: filter(has_own_zones, languages),
            "feed_title": titles,
            "author": authors,
            "rights": rights,
            "home": [without_session(self.home)],
        }
        context: dict[str, Any] = {name: list(filter(None, values)) for name, values in found.items()}
        context[ENCODING] = None if self.is_ascii or self.encoding == "utf-8" else self.encoding
        return {name: values for name, values in context.items() if values} or None


def _time_or_day(text: str) -> str:
    """A day stays a day, so that it ties with every time within it."""
    return sortable_time(text)[: None if ":" in text or "T" in text else 10]


def _as_release_chose(label: str | None) -> str:
    """Release 0.1.0 believed the declaration, or else the header, and knew encodings by Python's names."""
    with suppress(LookupError, ValueError):
        b"<".decode(label or "", "ignore")  # refuses codecs that are not for text
        if not (name := codecs.lookup(label or "").name).startswith(("utf", "ascii")):
            return "cp1252" if name == "iso8859-1" else name
    return "utf-8"


def numbered_page_after(url: str) -> str:
    """WordPress numbers its pages with `paged`, and links to none of them."""
    parts = urlsplit(url)
    pairs = list(filter(None, parts.query.split("&")))
    numbers = [pair[6:] for pair in pairs if pair.startswith("paged=")]
    number = int(numbers[0]) if numbers and numbers[0].isdecimal() else 1
    others = [pair for pair in pairs if not pair.startswith("paged=")]
    return parts._replace(query="&".join([*others, f"paged={number + 1}"])).geturl()
