"""One feed document: what it says of itself, and its items."""

import re
from typing import Any

from xxhash import xxh3_64_hexdigest

from haywain import xml
from haywain.batch import Item
from haywain.errors import Unreadable
from haywain.metadata.links import is_web, resolve, without_scheme
from haywain.metadata.text import plain_text
from haywain.xml import Element
from nodes.sources.rss.identity import Marks
from nodes.sources.rss.names import RDF_ABOUT, base_of, is_feed_tag, name_of, relation_of

_TELLING = {
    *("guid", "id", "title", "description", "summary", "content"),
    *("pubdate", "published", "issued", "date", "updated"),
}
_WORDPRESS = re.compile(r"wordpress\.(org|com)|^wordpress|/\?(post_type=[\w-]+&(#038;)?)?p=\d+$").search
_TOMBSTONE = "{http://purl.org/atompub/tombstones/1.0}deleted-entry"


class Feed:
    def __init__(self, data: bytes, charset: str | None = None, url: str = "") -> None:
        self._document = xml.read(data, charset)
        root = self._document.root
        kind = xml.local_name(root).lower()
        channel = next((child for child in root if xml.local_name(child).lower() == "channel"), None)
        if kind not in ("feed", "entry", "channel") and (kind not in ("rss", "rdf") or channel is None):
            raise Unreadable(f"is XML, but not an RSS or Atom feed (its root is <{kind}>)")
        channel = root if channel is None else channel
        # Some feeds put themselves in a namespace of their own making.
        if not is_feed_tag(str(channel.tag)):
            for element in list(root.iter(str(channel.tag).rpartition("}")[0] + "}*")):
                element.tag = xml.local_name(element)
        self._entries: list[Element] = []
        self._head: dict[str, list[Element]] = {}
        if kind == "entry":
            self._entries.append(root)
        else:
            self._sort(root, channel)

        # A saved or pushed feed has no address but the one that it states.
        self._base = url or next(filter(is_web, [self._link("self"), self._link("alternate")]), "")
        for element in () if kind == "entry" else dict.fromkeys([root, channel]):
            self._base = base_of(element, self._base)
        self.home = without_scheme(resolve(self._base, self._link("alternate"))).rstrip("/")
        self.next = resolve(self._base, self._link("next") or self._link("prev-archive"))
        self.withdrawn = [without_scheme(one.get("ref", "").strip()) for one in root.iterfind(_TOMBSTONE)]

    @property
    def is_wordpress(self) -> bool:
        """Sites often hide the generator, but seldom change the form of their guids."""
        signs = [f"{one.text} {one.values()}".lower() for one in self._head.get("generator", ())]
        signs += [entry.findtext("guid", "").strip() for entry in self._entries[:1]]
        return any(map(_WORDPRESS, signs))

    def items(self) -> tuple[list[Item], list[Marks]]:
        """Each item under the id that it gives itself, if any, and what else tells it from others."""
        context = self._context()
        items, marks = [], []
        for entry in self._entries:
            id, mark = _marks_of(entry, self._base)
            repairs = self._document.repairs_in(entry)
            items.append(Item(id, xml.to_bytes(entry), entry, self._base, context, repairs=repairs))
            marks.append(mark)
        return items, marks

    def _sort(self, parent: Element, channel: Element) -> None:
        """Items are in the channel, or beside it, or in some wrapper within it."""
        for child in parent:
            name = name_of(str(child.tag))
            if name in ("item", "entry"):
                self._entries.append(child)
                continue
            if parent is channel:
                self._head.setdefault(name, []).append(child)
            self._sort(child, channel)

    def _link(self, relation: str) -> str:
        links = (link for link in self._head.get("link", ()) if relation_of(link) == relation)
        return next(filter(None, ((link.get("href") or link.text or "").strip() for link in links)), "")

    def _context(self) -> dict[str, Any] | None:
        """Fields for the items that lack them. In Atom, the feed's author is theirs."""
        titles = (plain_text("".join(title.itertext())) for title in self._head.get("title", [])[:1])
        authors = ((author.findtext("{*}name") or "").strip() for author in self._head.get("author", ()))
        context = {"feed_title": list(filter(None, titles)), "author": list(filter(None, authors))}
        return {name: values for name, values in context.items() if values} or None


def _marks_of(entry: Element, base: str) -> tuple[str, Marks]:
    texts: dict[str, str] = {}
    link = body = ""
    for child in entry:
        name = name_of(child.tag)  # type: ignore[arg-type]
        if name in _TELLING:
            if name not in texts:
                texts[name] = ("".join(child.itertext()) if len(child) else child.text or "").strip()
        elif name == "link":
            if not link and relation_of(child) == "alternate":
                link = child.get("href") or child.text or ""
        elif name == "enclosure":
            body += without_scheme(child.get("url", "")).partition("?")[0]
    get = texts.get
    guid = get("guid") or get("id") or entry.get(RDF_ABOUT, "").strip()
    link = resolve(base_of(entry, base), link)
    body += get("description") or get("summary") or get("content") or ""
    title = get("title", "")
    if not (title or body):
        body = "".join(entry.itertext()).replace(guid, "").strip()
    return guid, Marks(
        without_scheme(guid),
        without_scheme(link),
        title and xxh3_64_hexdigest(title.encode()),
        get("pubdate") or get("published") or get("issued") or get("date") or "",
        body and xxh3_64_hexdigest(body.replace("https:", "http:").encode()),
        url=link,
        updated=get("updated", ""),
    )
