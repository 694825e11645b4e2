"""What tells a feed's item from others: its guid, link, title, date and text."""

import re
from collections.abc import Sequence
from html import unescape

import msgspec
from xxhash import xxh3_64_hexdigest

from haywain.batch import Item
from haywain.metadata.feeds.names import RDF_ABOUT, base_of, name_of, relation_of
from haywain.metadata.links import resolve, without_scheme
from haywain.xml import Element

_TRACKING = re.compile(r"[;?&](jsessionid|phpsessid|utm_\w+)=[^?&#]*", re.IGNORECASE)

# Of markup, only the name of a picture says what an item shows.
_MARKUP = re.compile(
    r"""<img\b[^<>]*?\bsrc=["']?(?:[^"'<>?\s]*/)?([^"'<>?\s]*)[^<>]*>|</?[a-z][^<>]*>""", re.I
)
_HOST = re.compile(r"//[\w.-]+(?::\d+)?/")
_NUMBER = re.compile(r"[1-9]\d*").search
_BYLINE = "by "

_IDENTIFYING = {
    *("guid", "id", "title", "description", "summary", "content"),
    *("pubdate", "published", "issued", "date", "updated", "volume", "number"),
}


class Features(msgspec.Struct, gc=False):
    guid: str  # this and `link` are without http: or https:
    link: str
    title: str  # a digest, as is `body`
    date: str
    body: str  # for an item without a text, its authors
    id: str = ""
    feeds: Sequence[str] = ()  # the keys of those that have listed it
    issue: str = ""  # of a journal: its volume and number, either of which may be empty, with / between
    url: str = ""
    updated: str = ""
    is_atom: bool = False
    item: Item | None = None  # None for a record

    @classmethod
    def from_row(cls, row: list[str]) -> "Features":
        body, _, issue = row[4].partition("|")
        return cls(row[0], row[1], row[2], row[3], body, row[5], row[6:], issue)

    def row(self) -> list[str]:
        body = f"{self.body}|{self.issue}" if self.issue else self.body
        return [self.guid, self.link, self.title, self.date, body, self.id, *self.feeds]

    def may_be_in(self, issue: str) -> bool:
        """An article that is published ahead of its issue gets one later."""
        parts = zip(self.issue.split("/"), issue.split("/"), strict=False)
        return self.issue == issue or all(own == other for own, other in parts if own and other)

    @property
    def has_only_authors(self) -> bool:
        return self.body.startswith(_BYLINE)

    @property
    def time(self) -> str:
        return self.updated or self.date


def untracked(link: str) -> str:
    """Without the parameters that name a session or a campaign."""
    return _TRACKING.sub("", link) if "=" in link else link


def feed_key(name: str) -> str:
    return name and xxh3_64_hexdigest(without_scheme(name).encode())[:8]


def features_of(item: Item, feeds: Sequence[str] = (), *, as_shown: bool = False) -> Features:
    """Also puts its guid into `item.id`. `as_shown` leaves out of its text what a site's move changes."""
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
    if as_shown:
        body = "".join(_HOST.sub("", unescape(_MARKUP.sub(r"\1", body))).split())
    return Features(
        without_scheme(guid),
        without_scheme(link),
        title and xxh3_64_hexdigest(title.encode()),
        get("pubdate") or get("published") or get("issued") or get("date") or "",
        xxh3_64_hexdigest(body.replace("https:", "http:").encode()) if body else _byline(entry),
        feeds=feeds,
        issue=_issue(get("volume", ""), get("number", "")) if "volume" in texts or "number" in texts else "",
        url=link,
        updated=get("updated", ""),
        is_atom=entry.tag.endswith("entry"),
        item=item,
    )


def _issue(*parts: str) -> str:
    """Only numbers above 0 count, since "0" or "ahead-of-print" stands for no issue yet."""
    return "/".join(found[0] if (found := _NUMBER(part)) else "" for part in parts)


def _byline(entry: Element) -> str:
    authors = (child for child in entry if name_of(str(child.tag)) in ("author", "creator"))
    names = "".join("".join(text for author in authors for text in author.itertext()).split())
    return names and _BYLINE + xxh3_64_hexdigest(names.encode())
