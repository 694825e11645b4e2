"""An HTTP response that has been read completely."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from xxhash import xxh3_64_hexdigest

from haywain.decoding import decode

_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_ISSUER = "Issuer"  # among the validators: a digest of the URL that gave them
_LINK = re.compile(r"""<([^>]*)>((?:"[^"]*"|[^<"])*)""")  # its URL, and its parameters
_CLOCK_ERROR = 24 * 3600  # seconds, for a server that does not tell its time


@dataclass
class Response:
    url: str  # after redirects
    status: int
    body: bytes
    headers: Mapping[str, str] = field(default_factory=dict)
    parsed: Any = None  # the result of the caller's `parse`
    is_conditional: bool = False  # the request had validators
    encoding: str | None = None  # from the source's settings, which outweigh the header
    variant: str = ""  # a digest of the request's headers, keys and login
    was_retried: bool = False
    digest: str = ""  # of the body as it came, even where that went straight to disk

    @property
    def charset(self) -> str | None:
        return self.encoding or self.header_charset

    @property
    def header_charset(self) -> str | None:
        message = Message()
        message["Content-Type"] = self.headers.get("Content-Type", "")
        return message.get_content_charset()

    @property
    def not_modified(self) -> bool:
        return self.status == 304 and self.is_conditional

    def contradicts(self, conditions: Mapping[str, str]) -> bool:
        """Whether it says "not modified" of an older file than ours, as when one has been put back."""
        ours = _instant(conditions.get("If-Modified-Since", ""))
        return self.not_modified and 0 < (self.modified or 0) < (ours or 0)

    @property
    def validators(self) -> str | None:
        """The headers for a later conditional request to the same URL, as text to store.

        A time of modification has only seconds, so it misses a second change within the second in which we
        asked. So does an ETag that is made from that time, as nginx's is.
        """
        values = {name: " ".join(self.headers.get(name, "").split()) for name in _VALIDATORS}
        modified = int(self.modified or 0)
        if modified and modified >= (self.date or time.time() - _CLOCK_ERROR):
            signs = (values["Last-Modified"], f"{modified:x}", str(modified))
            values = {name: text for name, text in values.items() if not any(sign in text for sign in signs)}
        lines = [f"{_VALIDATORS[name]}: {text}" for name, text in values.items() if text]
        return "\n".join([*lines, f"{_ISSUER}: {_digest(self.url + self.variant)}"]) if lines else None

    @property
    def date(self) -> float | None:
        """When it was sent, by the server's clock."""
        return _instant(self.headers.get("Date", ""))

    @property
    def modified(self) -> float | None:
        return _instant(self.headers.get("Last-Modified", ""))

    @property
    def age(self) -> int:
        """Seconds for which a cache has kept it."""
        value = self.headers.get("Age", "").strip()
        return int(value) if re.fullmatch("[0-9]{1,12}", value) else 0

    @property
    def retry_after(self) -> float | None:
        """In seconds. A date is compared with the server's Date header, since clocks may differ."""
        value = self.headers.get("Retry-After", "").strip()
        if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", value):
            return float(value)
        then = _instant(value)
        return None if then is None else max(0, then - (self.date or time.time()))

    def excerpt(self) -> str:
        """The first words of the body, to show what came back."""
        text = decode(self.body[:4000], self.charset, default="utf-8")
        text = re.sub(r"(?is)<(script|style)\b.*?(</\1>|$)|<[^<>]*>?", " ", text)
        return " ".join("".join(filter(str.isprintable, word)) for word in text.split())


def header_link(headers: Mapping[str, str], relation: str) -> str:
    """From the Link header, as written. `relation` is a pattern. A URL may hold commas and semicolons."""
    has_relation = re.compile(rf"""(?i);\s*rel\s*=\s*(["'][^"']*?)?(?<![\w-])({relation})(?![\w-])""").search
    links = _LINK.findall(headers.get("Link", ""))
    return next((url.strip() for url, parameters in links if has_relation(parameters)), "")


def conditional_headers(validators: str | None, url: str, *, is_redirected: bool) -> dict[str, str]:
    """Validators say nothing of another URL's document, as when a redirect has a new target."""
    headers = dict(line.split(": ", 1) for line in (validators or "").splitlines())
    issuer = headers.pop(_ISSUER, None)  # release 0.1.0 stored none
    return headers if (issuer == _digest(url) if issuer else not is_redirected) else {}


def _digest(url: str) -> str:
    return xxh3_64_hexdigest(url.encode())


def _instant(http_date: str) -> float | None:
    try:
        parts = parsedate_tz(http_date)
        return mktime_tz(parts) if parts else None
    except (ValueError, OverflowError):
        return None
