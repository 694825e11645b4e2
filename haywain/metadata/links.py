"""Links as providers write them."""

import re
from urllib.parse import urljoin

_WEB = ("https://", "http://")
# A host with no scheme before it. A relative path may look alike, as index.php/a and post.html do.
_BARE_HOST = re.compile(
    r"(?:www\.[\w.-]+|(?:[\w-]+\.)+(?:com|org|net|edu|gov|info|[a-z]{2}(?=/)))"
    r"(?::\d+)?(?=[/?#]|$)",
    re.IGNORECASE,
).match
# A DOI, or what people and programs write for no link: a placeholder, a template, or a few words.
_NO_PATH = re.compile(
    r"10\.\d{4,9}/\S+|n/?a|n\.a\.|none|null|nil|undefined|unknown|false|tb[ad]"
    r"|[-#?.0]+|[$%]?[{\[].*|[^/.?]* [^/.?]*",
    re.IGNORECASE,
).fullmatch
# Under a general name, a short value may be the number of a conference's or a parliament's session.
_SESSION = (
    r"(?:(?:jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken)=[^?&#;/]*|sess(?:ion)?_?(?:id)?=[\w.-]{16,})"
)
_SESSIONS = re.compile(rf"(?i);{_SESSION}|(?<=[?&]){_SESSION}(?:&|(?=#)|$)|/\(S\(\w+\)\)(?=/)")
_ESCAPED_AMPERSAND = re.compile(r"&(?:amp;|#0*38;|#x0*26;)+", re.IGNORECASE)
_LOCAL_HOST = re.compile(
    r"https?://(?:[\w-]+|[\w.-]+\.(?:localhost|localdomain|local|internal|lan)|\[(?:::1?|f[cde][\w:]+)\]"
    r"|(?:0|10|127|169\.254|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.[\d.]+)(?::\d+)?(?:[/?#]|$)",
    re.IGNORECASE,
).match
_MAY_HOLD_MORE = re.compile(r"[\s;,|]").search
_REMARK = re.compile(r" [(\[][^()\[\]]*[)\]]\.?$|;(?: |$)| \|").split


def is_web(link: str) -> bool:
    return link.startswith(_WEB) or link[:8].lower().startswith(_WEB)


def is_local(link: str) -> bool:
    """Whether its host means something only on one machine or network."""
    return bool(_LOCAL_HOST(link))


def unescaped(link: str) -> str:
    """An ampersand is often escaped once too often."""
    return _ESCAPED_AMPERSAND.sub("&", link) if ";" in link else link


def split_links(text: str) -> list[str]:
    """The addresses in a value that may hold several. A space alone may be part of a file's name."""
    if not _MAY_HOLD_MORE(text):
        return [text] if is_web(text) else []
    parts = (part.strip(" \t\r") for part in re.split(r"\n|[\s;,|](?=https?://)", text))
    links = [_without_remark(part) for part in parts if is_web(part)]
    return [link.rstrip(" ;,|") for link in links[:-1]] + links[-1:]


def first_link(text: str) -> str:
    """The one address that a value stands for. What is no web address stays as it is."""
    return split_links(text)[0] if is_web(text) else text


def _without_remark(link: str) -> str:
    """What follows an address, as in "… (accessed 2010)" or "…; ms. 12", unless it ends a file's name."""
    link = unescaped(link)
    return link if re.search(r"\.[a-zA-Z]\w{2,3}$", link) else _REMARK(link, 1)[0].rstrip()


def resolve(base: str, link: str) -> str:
    """A link that is absolute, or past understanding, stays as it was written."""
    link = link.strip()
    if not link or link.startswith(_WEB):
        return link
    try:
        return urljoin(base, link)
    except ValueError:
        return link


def resolve_value(base: str, link: str) -> str:
    """As `resolve`, but www.example.org/a is no relative path. Only the base's host has a known scheme."""
    link = unescaped(link.strip())
    if not link.startswith(_WEB) and _NO_PATH(link):
        return link
    if link.startswith(_WEB) or not (host := _BARE_HOST(link)):
        return resolve(base, link)
    is_same_site = is_web(base) and host[0].lower().removeprefix("www.") == _host(base)
    return f"{base.partition(':')[0]}://{link}" if is_same_site else link


def _host(url: str) -> str:
    return url.split("/")[2].lower().removeprefix("www.")


def without_session(link: str) -> str:
    """What stays the same from one visit to the next."""
    bare = _SESSIONS.sub("", link) if "=" in link or "(S(" in link else link
    return link if bare == link else re.sub(r"[?&](?=#|$)", "", bare)


def without_scheme(link: str) -> str:
    """What stays the same when a site moves from http to https."""
    return link.partition(":")[2] if is_web(link) else link
