"""Links as providers write them."""

from urllib.parse import urljoin

_WEB = ("https://", "http://")


def is_web(link: str) -> bool:
    return link.startswith(_WEB) or link[:8].lower().startswith(_WEB)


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
