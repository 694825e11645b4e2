"""What tells a feed's item from others: its guid, link, title, date and text."""

import re
from collections.abc import Sequence

import msgspec
from xxhash import xxh3_64_hexdigest

from haywain.batch import Item
from haywain.metadata.feeds.names import RDF_ABOUT, base_of, name_of, relation_of
from haywain.metadata.links import resolve, without_scheme

_TRACKING = re.compile(r"[;?&](jsessionid|phpsessid|utm_\w+)=[^?&#]*", re.IGNORECASE)

_IDENTIFYING = {
    *("guid", "id", "title", "description", "summary", "content"),
    *("pubdate", "published", "issued", "date", "updated"),
}


class Features(msgspec.Struct, gc=False):
    guid: str  # this and `link` are without http: or https:
    link: str
    title: str  # a digest, as is `body`
    date: str
    body: str
    id: str = ""
    feeds: Sequence[str] = ()  # the keys of those that have listed it
    url: str = ""
    updated: str = ""
    is_atom: bool = False

    @classmethod
    def from_row(cls, row: list[str]) -> "Features":
        return cls(row[0], row[1], row[2], row[3], row[4], row[5], row[6:])

    def row(self) -> list[str]:
        return [self.guid, self.link, self.title, self.date, self.body, self.id, *self.feeds]

    @property
    def time(self) -> str:
        return self.updated or self.date


def untracked(link: str) -> str:
    """Without the parameters that name a session or a campaign."""
    return _TRACKING.sub("", link) if "=" in link else link


def feed_key(name: str) -> str:
    return name and xxh3_64_hexdigest(without_scheme(name).encode())[:8]


def features_of(item: Item, feeds: Sequence[str] = ()) -> Features:
    """Also puts its guid into `item.id`."""
    entry, base = item.parsed, item.base
    texts: dict[str, str] = {}
    link = body = ""
    for child in entry:
        name = name_of(child.tag)
        if name in _IDENTIFYING:
            if name not in texts:
                texts[name] = ("".join(child.itertext()) if len(child) else child.text or "").strip()
        elif name == "link":
            if not link and relation_of(child) == "alternate":
                link = child.get("href") or child.text or ""
        elif name == "enclosure":
            body += without_scheme(child.get("url", "")).partition("?")[0]
    get = texts.get
    item.id = guid = get("guid") or get("id") or entry.get(RDF_ABOUT, "").strip()
    link = resolve(base_of(entry, base), link)
    body += get("description") or get("summary") or get("content") or ""
    title = get("title", "")
    if not (title or body):
        body = "".join(entry.itertext()).replace(guid, "").strip()
    return Features(
        without_scheme(guid),
        without_scheme(link),
        title and xxh3_64_hexdigest(title.encode()),
        get("pubdate") or get("published") or get("issued") or get("date") or "",
        body and xxh3_64_hexdigest(body.replace("https:", "http:").encode()),
        feeds=feeds,
        url=link,
        updated=get("updated", ""),
        is_atom=entry.tag.endswith("entry"),
    )
