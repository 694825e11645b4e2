"""Takes a source's secrets out of whatever comes back, since services echo the request."""

import re
from collections.abc import Iterable, Iterator, Mapping
from html.entities import html5
from urllib.parse import unquote_plus, urlencode

from haywain.errors import Refused

REDACTED = "REDACTED"
DISTINCTIVE = 8  # characters; a shorter key could be any text, so it is known only after its parameter's name


class Secrets:
    def __init__(self, query: Mapping[str, str], others: Iterable[str] = ()) -> None:
        """`query` has the secret parameters, by name."""
        values = sorted({*query.values(), *others}, key=len, reverse=True)
        patterns = [_spelled(value) for value in values if len(value) >= DISTINCTIVE]
        patterns += [
            rf"({_spelled(f'{name}=')}){_spelled(value)}(?![A-Za-z0-9])"
            for name, value in query.items()
            if len(value) < DISTINCTIVE
        ]
        self._pattern = re.compile("|".join(patterns).encode()) if patterns else None

    def __bool__(self) -> bool:
        return self._pattern is not None

    def are_in(self, data: bytes) -> bool:
        return bool(self._pattern and self._pattern.search(data))

    def redact(self, text: str) -> str:
        data = text.encode(errors="replace") if self else b""
        return self._redact(data).decode() if self.are_in(data) else text

    def redact_body(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        if not self._pattern:
            yield from blocks
            return
        rest, overlap = b"", len(self._pattern.pattern)  # a key may lie across two blocks
        for block in blocks:
            data = self._redact(rest + block)
            if len(data) > overlap:  # a reader may take an empty block for the end
                yield data[:-overlap]
            rest = data[-overlap:]
        yield rest

    def check_body(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """The same bytes. Raises Refused where they hold a secret."""
        rest, overlap = b"", len(self._pattern.pattern) if self._pattern else 0
        for block in blocks:
            if overlap:
                if self.are_in(data := rest + block):
                    raise Refused(
                        "holds the source's key or password, so it is not stored; "
                        "change that secret, or ask the provider to leave it out"
                    )
                rest = data[-overlap:]
            yield block

    def _redact(self, data: bytes) -> bytes:
        assert self._pattern
        return self._pattern.sub(lambda found: b"".join(found.groups(b"")) + REDACTED.encode(), data)


def with_parameters(url: str, values: Mapping[str, str]) -> str:
    """They replace any of the same name."""
    if not values:
        return url
    address, _, query = url.partition("#")[0].partition("?")
    others = [
        pair for pair in query.split("&") if pair and unquote_plus(pair.partition("=")[0]) not in values
    ]
    return f"{address}?{'&'.join([*others, urlencode(values)])}"


def _spelled(text: str) -> str:
    """A pattern for the text with any of its characters escaped, also repeatedly, for a URL, JSON or XML."""
    return "".join(f"(?:{'|'.join(_spellings(character))})" for character in text)


def _spellings(character: str) -> Iterator[str]:
    code = ord(character)
    yield "".join(f"%(?:25){{0,3}}(?i:{byte:02x})" for byte in character.encode())
    yield rf"\\\\{{0,3}}(?i:u{code:04x}|x{code:02x})"
    references = [f"#0{{0,4}}{code};", f"#(?i:x0{{0,4}}{code:x});"]
    if not (character.isascii() and character.isalnum()):
        references += [name for name, text in html5.items() if text == character and name.endswith(";")]
        yield rf"\\\\{{0,6}}{re.escape(character)}"
    yield f"&(?:amp;){{0,2}}(?:{'|'.join(references)})"
    yield re.escape(character)
    if character in " +":  # each is taken for the other in a query
        yield "[ +]|%20"
