"""Which records the source asks for."""

from collections.abc import Iterator

from haywain.batch import Item
from haywain.run import Run
from nodes.sources.oai.chain import Window
from nodes.sources.oai.datestamps import datestamp, moment, step, within
from nodes.sources.oai.pages import OaiPage
from nodes.sources.oai.server import Server
from nodes.sources.oai.settings import OaiSource


def ways_to_ask(
    source: OaiSource, server: Server, set: str | None, watermark: str | None
) -> Iterator[Window]:
    """Each is plainer than the one before: to the second, to the day, and without dates."""
    start, until, since = map(moment, (source.start, source.until, watermark))
    is_timed = since or "T" in f"{source.start}{source.until}"
    for seconds in (True, False) if start or until or since else ():
        if seconds and not (is_timed and server.has_seconds):
            continue
        earliest = max(filter(None, [start, since and since - step(seconds)]), default=None)
        first, last = (datestamp(when, seconds) if when else None for when in (earliest, until))
        if seconds and source.until and "T" not in source.until:
            last = f"{source.until}T23:59:59Z"
        yield Window(set, min(first, last) if first and last else first, last)
    yield Window(set)


def in_scope(run: Run[OaiSource], page: OaiPage, where: str) -> list[Item]:
    """The page's items. `from` and `until` are applied here too, since not every server applies them."""
    if page.nameless:
        run.fall_short(f"{where} holds a record without an identifier; ask the provider to correct it.")
    start, until = run.source.start, run.source.until
    for item in page.items if start or until else ():
        if item.datestamp and item.state != "deleted" and not within(item.datestamp, start, until):
            detail = f"It is stamped {item.datestamp}; change the source's `from` or `until` to keep it."
            item.set_aside("excluded", "OUTSIDE_DATES", detail)
            item.raw = None
    return page.items
