"""A source's `query_env`: keys that are added to a URL as it is sent, and taken out of whatever comes back.

Services echo the request in their links and records, so no caller ever sees a key.
"""

import re
from collections.abc import Iterator, Mapping, MutableMapping
from html import escape
from urllib.parse import quote, quote_plus, unquote_plus, urlencode

from haywain.config.connection import secret

REDACTED = "REDACTED"
DISTINCTIVE = 8  # characters; a shorter key could be any text, so it is known only after its parameter's name


class QueryKeys:
    def __init__(self, variables: Mapping[str, str]) -> None:
        self._values = {name: secret(variable) for name, variable in variables.items()}
        patterns = []
        for name, value in self._values.items():
            encoded = (quote(value, safe=""), quote(value), quote_plus(value), quote(quote_plus(value)))
            spellings = sorted(
                {value, *encoded, escape(value), value.replace("/", r"\/")}, key=len, reverse=True
            )
            either = f"(?:{'|'.join(map(re.escape, spellings))})"
            patterns.append(either if len(value) >= DISTINCTIVE else rf"(?<={re.escape(name)}=){either}\b")
        self._pattern = re.compile("|".join(patterns).encode())

    def added_to(self, url: str) -> str:
        if not self._values:
            return url
        address, _, query = url.partition("#")[0].partition("?")
        pairs = [pair for pair in query.split("&") if pair]
        others = [pair for pair in pairs if unquote_plus(pair.partition("=")[0]) not in self._values]
        return f"{address}?{'&'.join([*others, urlencode(self._values)])}"

    def redact(self, text: str) -> str:
        if not self._values:
            return text
        return self._pattern.sub(REDACTED.encode(), text.encode(errors="replace")).decode()

    def redact_headers(self, headers: MutableMapping[str, str]) -> None:
        headers.update({name: self.redact(text) for name, text in headers.items()} if self._values else {})

    def redact_body(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        if not self._values:
            yield from blocks
            return
        rest, overlap = b"", len(self._pattern.pattern)  # a key may lie across two blocks
        for block in blocks:
            data = self._pattern.sub(REDACTED.encode(), rest + block)
            yield data[:-overlap]
            rest = data[-overlap:]
        yield rest
