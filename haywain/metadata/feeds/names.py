"""One name for each element of a feed, whatever the version, prefix or letter case."""

import re
from functools import lru_cache
from typing import Any

from haywain.metadata.links import resolve
from haywain.metadata.text import field_name
from haywain.xml import Element

RDF_ABOUT = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}about"
UNKNOWN = "other_"  # the prefix for a vocabulary that we do not know, where the feed gives it none

_ATOM = re.compile(r"w3\.org/2005/atom|purl\.org/atom/ns")
_RSS = re.compile(r"^$|purl\.org/rss/1\.0/?$|netscape\.com/rdf|userland\.com/rss|harvard\.edu/(tech/)?rss")
# Elements of these vocabularies go under their own names. Others take a prefix.
_BIBLIOGRAPHIC = re.compile(r"purl\.org/dc/|prismstandard\.org|purl\.org/rss/1\.0/modules/prism")
_PREFIXES = {
    "search.yahoo.com/mrss": "media",
    "itunes.com/dtds": "itunes",
    "purl.org/rss/1.0/modules/content": "content",
}
_RENAMED = {"content_encoded": "content", "enc_enclosure": "enclosure"}


@lru_cache(maxsize=4096)
def name_of(tag: Any, prefix: str | None = None) -> str:
    """Empty for a comment."""
    if not isinstance(tag, str):
        return ""
    namespace, _, local = tag.lower().rpartition("}")
    if is_feed_tag(tag) or _BIBLIOGRAPHIC.search(namespace):
        return field_name(local)
    prefix = next((known for part, known in _PREFIXES.items() if part in namespace), prefix)
    name = field_name(f"{prefix}_{local}" if prefix else UNKNOWN + local)
    return _RENAMED.get(name, name)


@lru_cache(maxsize=4096)
def is_feed_tag(tag: str) -> bool:
    return bool(is_atom(tag) or _RSS.search(tag.lower().rpartition("}")[0]))


@lru_cache(maxsize=4096)
def is_atom(tag: str) -> bool:
    return bool(_ATOM.search(tag.lower()))


def base_of(element: Element, base: str) -> str:
    own = element.keys() and element.get("{http://www.w3.org/XML/1998/namespace}base")
    return resolve(base, own) if own else base


def relation_of(link: Element) -> str:
    stated = link.get("rel")
    return stated.strip().lower().rpartition("/")[2] if stated else "alternate"
