"""The links of published articles, from the feed that a source names as `anchors_feed`."""

import dataclasses
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from urllib.parse import unquote

from lxml import etree

from haywain import xml
from haywain.batch import Item
from haywain.errors import Excluded, Incomplete, Unreadable
from haywain.metadata.feeds.document import Feed
from haywain.metadata.feeds.mapping import map_item
from haywain.metadata.feeds.names import name_of as feed_name
from haywain.metadata.links import is_web, resolve, without_scheme
from haywain.run import Run
from haywain.xml_repair import FORBIDDEN
from nodes.extract.feeds import feed_pages
from nodes.extract.files import find_files, read_file
from nodes.sources.escenic.lookups import headline
from nodes.sources.escenic.markup import field, links_beside, name_of, text_of
from nodes.sources.escenic.settings import EscenicSource

Link = tuple[str, dict[str, str]]  # text and attributes

_BODIES = ("content", "description", "summary")
_KEPT = ("href", "title", "target", "rel")
_DATE = re.compile(r"/(?:19|20)\d\d[/-]\d\d?(?:[/-]\d\d?)?(?=/)")
_SCRIPT = re.compile("(?:javascript|vbscript|data):", re.IGNORECASE).match


@dataclasses.dataclass(frozen=True, slots=True)
class Article:
    """Equal to its repeat on another page of the feed."""

    url: str
    title: str
    links: tuple[Link, ...] = dataclasses.field(hash=False)


class Anchors:
    def __init__(self, run: Run[EscenicSource]) -> None:
        """Raises Incomplete if any of the feed cannot be read."""
        self._index: dict[tuple[str, str], set[Article]] = defaultdict(set)
        if url := run.source.feed_url:
            for _ in feed_pages(run, url, self._add):
                run.check_cancelled()
            return
        if not (path := run.workspace.path(run.source.anchors_feed or "")).exists():
            raise Incomplete(f"The anchors_feed {path} does not exist; correct its path.")
        for file in find_files(path, [".xml", ".rss", ".atom"]):
            try:
                self._add(Feed(read_file(file), run.source.charset))
            except Unreadable as error:
                raise Incomplete(f"The anchors_feed {file.name} {error}; correct or replace it.") from None

    def _add(self, feed: Feed) -> list[str]:
        """Returns what tells its articles apart."""
        names = []
        for item in feed.items():
            try:
                record = map_item(item)
            except Excluded:
                continue
            item.id = next(
                (record.fields[key][0] for key in ("guid", "id", "about") if key in record.fields), ""
            )
            article = Article(record.url or item.base, (record.title or "").casefold(), _links(item))
            addresses = [url for url in (item.id, record.url or "") if is_web(url)]
            keys = {
                ("guid", item.id),
                ("title", article.title),
                *(("link", _plain(url)) for url in addresses),
            }
            keys.update(("id", id) for url in (item.id, *addresses) for id in _ids_in(url))
            for key in keys:
                if key[1]:
                    self._index[key].add(article)
            names.append(f"{article.url} {article.title} {record.date}")
        return names

    def missing_links(
        self, content: xml.Element, copies: list[xml.Element], is_unique: Callable[[tuple[str, str]], bool]
    ) -> list[Link] | None:
        """The article's links that the item lacks, in order. None if the feed does not clearly have it."""
        if not (article := self._find(content, is_unique)):
            return None
        present = Counter(_plain(resolve(article.url, href)) for href in links_beside(copies))
        missing = []
        for text, attributes in article.links:
            if present[address := _plain(resolve(article.url, attributes["href"]))] > 0:
                present[address] -= 1
            else:
                missing.append((text, attributes))
        # A link around nothing but a picture is most often how the site shows an inline relation.
        if len(missing) != len(copies):
            missing = [link for link in missing if link[0]]
        return [(text or attributes["href"], attributes) for text, attributes in missing]

    def _find(self, content: xml.Element, is_unique: Callable[[tuple[str, str]], bool]) -> Article | None:
        ids = [id for name in ("sourceid", "dbid", "exported-dbid") if (id := content.get(name))]
        urls = [
            text_of(content.find("{*}uri")),
            text_of(field(content, "url", "link")),
            content.get("url", ""),
        ]
        title = headline(content)[1]
        keys = [
            *(("guid", id) for id in (name_of(content) or "", *ids)),
            *(("link", _plain(url)) for url in urls if is_web(url)),
            *(("id", url.rpartition("/")[2]) for url in urls if not is_web(url)),
            *(("id", id) for id in ids),
        ]
        for key in keys:
            found = list(self._index.get(key, ()))
            if len(found) > 1:
                found = [article for article in found if article.title == title]
            if len(found) == 1:
                return found[0]
        found = list(self._index.get(("title", title), ()))
        return found[0] if len(found) == 1 and is_unique(headline(content)) else None


def _plain(url: str) -> str:
    return unquote(without_scheme(url)).rstrip("/")


def _ids_in(url: str) -> list[str]:
    """What may be an item's id. Of numbers only the longest, since a date or "top-10" is none."""
    text = _DATE.sub("", unquote(re.sub(r"^https?://[^/]*", "", url)))
    numbers = re.findall(r"\d+", text)
    longest = max(map(len, numbers), default=0)
    steps = re.split(r"[/?&=#:,]", text)
    words = {word for step in steps for word in (step, step.partition(".")[0], *re.split(r"[-_.]", step))}
    words.update(re.findall(r"article[-_]?([^/.?]+)", text))
    return [*(n for n in numbers if len(n) == longest), *(word for word in words if not word.isdigit())]


def _links(item: Item) -> tuple[Link, ...]:
    """Those of the fullest text that the entry has."""
    parts = {feed_name(str(child.tag), child.prefix): child for child in item.xml().iterchildren("*")}
    body = next((parts[name] for name in _BODIES if name in parts and text_of(parts[name])), None)
    if body is None:
        return ()
    if body.find("*") is None:  # HTML as text
        body = etree.HTML(f"<div>{''.join(body.itertext())}</div>")
    links = []
    for anchor in body.iter("{*}a"):
        attributes = {name: _xml_text(value.strip()) for name in _KEPT if (value := anchor.get(name))}
        if "href" in attributes and not _SCRIPT("".join(attributes["href"].split())):
            links.append(
                (_xml_text(re.sub(r"[ \t\r\n]+", " ", "".join(anchor.itertext())).strip()), attributes)
            )
    return tuple(links)


def _xml_text(text: str) -> str:
    return FORBIDDEN.sub("", text)  # HTML may have these, and XML not
