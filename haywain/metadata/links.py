"""Links as providers write them."""

import re
from urllib.parse import urljoin

_WEB = ("https://", "http://")


def is_web(link: str) -> bool:
    return link.startswith(_WEB) or link[:8].lower().startswith(_WEB)


def split_links(text: str) -> list[str]:
    """The addresses in a value that may hold several. A space alone may be part of a file's name."""
    parts = (part.strip(" \t\r") for part in re.split(r"\n|[\s;,|](?=https?://)", text))
    links = list(filter(is_web, parts))
    return [link.rstrip(" ;,|") for link in links[:-1]] + links[-1:]


def resolve(base: str, link: str) -> str:
    """A link that is absolute, or past understanding, stays as it was written."""
    link = link.strip()
    if not link or link.startswith(_WEB):
        return link
    try:
        return urljoin(base, link)
    except ValueError:
        return link


def without_scheme(link: str) -> str:
    """What stays the same when a site moves from http to https."""
    return link.partition(":")[2] if is_web(link) else link
