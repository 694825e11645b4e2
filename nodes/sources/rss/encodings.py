"""Items that were stored in a wrong encoding: recognises them, and corrects those that have left the feed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from haywain import xml
from haywain.batch import XML, Entry, Item
from haywain.errors import Unreadable
from haywain.metadata.feeds.document import ENCODING, Feed
from haywain.run import Run
from nodes.sources.rss.index import indexed_features

_USED, _CORRECTED = "encodings used", "encodings corrected"
_BY_RELEASE = "0.1.0"  # in place of an encoding: the one that this release chose for the page
_LOST = "\ufffd"  # stands for a byte that the wrong encoding lacks


class _Page(NamedTuple):
    encoding: str
    release_encoding: str
    is_ascii: bool


class Encodings:
    """For one reading of a source."""

    def __init__(self, run: Run[Any]) -> None:
        self._run = run
        self._pages: dict[str, set[_Page]] = {}  # by feed key

    def misreadings(self, feed: Feed, key: str) -> tuple[list[list[Item]], dict[str, Any]]:
        """The page's items in each other encoding that the source was ever read in, and the notes to save."""
        ledger = self._run.ledger
        noted = ledger.note(_USED)
        used = set(noted if noted is not None else [_BY_RELEASE] if ledger.next_key() > 1 else [])
        self._pages.setdefault(key, set()).add(_Page(feed.encoding, feed.release_encoding, feed.is_ascii))
        others = {feed.release_encoding if one == _BY_RELEASE else one for one in used} - {feed.encoding}
        now = sorted(used | {feed.encoding})
        return [feed.items_in(one) for one in sorted(others)], {} if now == noted else {_USED: now}

    def are_due(self) -> bool:
        """Whether the feeds are read otherwise than when the stored items were last looked through."""
        return bool(self._pages) and self._run.ledger.note(_CORRECTED) != self._state()

    def notes(self) -> dict[str, Any]:
        """Save these after the corrected items."""
        return {_CORRECTED: self._state()}

    def corrected_items(self) -> Iterator[Item]:
        """Once the feeds are read and stored: the garbled items that they no longer list."""
        run, ledger, feeds = self._run, self._run.ledger, self._feeds()
        if run.number == 1:
            return
        listers = {one.id: one.feeds for one in indexed_features(ledger)}
        for entries in ledger.select.mapped():
            left = {one.id: one for one in entries if one.listed < run.number and not one.pushed}
            for item in ledger.items(one for one in left.values() if not one.gone):
                match list({page for key in listers.get(item.id) or feeds for page in feeds.get(key, ())}):
                    case [page] if wrong := self._wrong_encoding(item, left[item.id], page):
                        if wrong != page.encoding and _correct(item, wrong, page.encoding):
                            yield item

    def _wrong_encoding(self, item: Item, entry: Entry, page: _Page) -> str | None:
        """A feed may really have changed its encoding, so it takes the user's word or a sign in the bytes."""
        # Release 0.1.0 stored neither media types nor encodings.
        used = (item.context or {}).get(ENCODING, "utf-8") if item.media_type else page.release_encoding
        if used == "utf-8":
            return "cp1252" if "Windows-1252" in (entry.repairs or "") else None
        return used if self._run.source.charset or page.encoding == "utf-8" else None

    def _feeds(self) -> dict[str, list[_Page]]:
        """A page in ASCII fits any encoding, and so counts only where there is no other."""
        return {
            key: sorted([page for page in pages if not page.is_ascii] or pages)
            for key, pages in self._pages.items()
        }

    def _state(self) -> str:
        return repr([self._run.source.charset, self._feeds()])


def _correct(item: Item, wrong: str, right: str) -> bool:
    try:
        raw = _recoded((item.raw or b"").decode(), wrong, right).encode()
        item.parsed = xml.parse(raw)
    except (UnicodeError, Unreadable):
        return False
    context = {name: values for name, values in (item.context or {}).items() if name != ENCODING}
    for name, values in context.items():
        with suppress(UnicodeError):
            context[name] = [_recoded(value, wrong, right) for value in values]
    is_changed = raw != item.raw or any(context[name] != (item.context or {})[name] for name in context)
    item.raw, item.context, item.replayed, item.media_type = raw, context | {ENCODING: right}, False, XML
    return is_changed


def _recoded(text: str, wrong: str, right: str) -> str:
    """Raises UnicodeError unless the text can have come from reading `right` as `wrong`."""
    # Signs that the wrong encoding lacks came from character references, and so are right.
    signs = "".join(one for one in set(text) - {_LOST} if not (one.isalpha() or one.encode(wrong, "ignore")))
    parts = re.split(f"([{signs}])", text) if signs else [text]
    for place in range(0, len(parts), 2):
        pieces = [piece.encode(wrong) for piece in parts[place].split(_LOST)]
        if right == "utf-8":
            b"\x90".join(pieces).decode()  # with any byte that can continue a character
            parts[place] = re.sub(f"{_LOST}+", _LOST, b"\xff".join(pieces).decode(errors="replace"))
        else:
            parts[place] = _LOST.join(piece.decode(right) for piece in pieces)
    return "".join(parts)
