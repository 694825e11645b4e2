"""Which of a page's records the source asks for."""

from haywain.batch import Item
from haywain.run import Run
from nodes.extract.oai.datestamps import within
from nodes.extract.oai.pages import Page
from nodes.extract.oai.settings import OaiSource


def in_scope(run: Run[OaiSource], page: Page, where: str) -> list[Item]:
    """The page's items. `from` and `until` are applied here too, since not every server applies them."""
    if page.nameless:
        run.fall_short(f"{where} holds a record without an identifier; ask the provider to correct it.")
    start, until = run.source.start, run.source.until
    for item in page.items if start or until else ():
        if item.stamp and item.state != "deleted" and not within(item.stamp, start, until):
            detail = f"It is stamped {item.stamp}; change the source's `from` or `until` to keep it."
            item.set_aside("excluded", "OUTSIDE_DATES", detail)
            item.raw = None
    return page.items
