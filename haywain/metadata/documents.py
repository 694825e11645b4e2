"""JATS, EAD and TEI, in which headers, sections and citations have titles and dates of their own."""

from itertools import takewhile
from typing import NamedTuple

from haywain.metadata.dates import first_date
from haywain.metadata.summary import summarise
from haywain.metadata.text import add, one_line
from haywain.metadata.values import leaves, name_of, text_of
from haywain.record import Record
from haywain.xml import Element


class Paths(NamedTuple):
    """Where the work's own values are, best first."""

    titles: tuple[str, ...]
    dates: tuple[str, ...]
    authors: tuple[str, ...] = ()


# By a child of the root, since a name such as `article` is too common to tell a format.
FORMATS = {
    "front": Paths(("front/article-meta/title-group/article-title",), ("front/article-meta/pub-date",)),
    **dict.fromkeys(
        ("eadheader", "control"),
        Paths(("archdesc/did/unittitle",), ("archdesc/did//unitdate",)),
    ),
    "teiHeader": Paths(
        ("teiHeader/fileDesc/titleStmt/title",),
        ("teiHeader//origin//origDate", "teiHeader//creation/date", "teiHeader//sourceDesc/*/date",
         "teiHeader//sourceDesc//imprint/date"),
        ("teiHeader/fileDesc/titleStmt/author",),
    ),
}  # fmt: skip
_ROOTS = ("article", "ead", "tei", "tei.2")
_MISLEADING = ("title", "date", "year", "author")


def paths_of(root: Element) -> Paths | None:
    if name_of(str(root.tag)) not in _ROOTS:
        return None
    return next((paths for child, paths in FORMATS.items() if root.find(f"{{*}}{child}") is not None), None)


def describe(record: Record, root: Element, paths: Paths) -> None:
    titles, dates, authors = (_find(root, one) for one in paths)
    for value in leaves(root):
        name, parent = value.name, value.element.getparent()
        is_misleading = name.partition("@")[0] in _MISLEADING and value.element not in titles + authors
        if is_misleading and parent is not None:
            name = f"{name_of(str(parent.tag))}_{name}"
        add(record.fields, name, value.text)
    summarise(record)
    record.title = one_line(text_of(titles[0])) if titles else record.title
    record.date = first_date(text for date in dates for text in _spellings(date))


def _find(root: Element, paths: tuple[str, ...]) -> list[Element]:
    """In any namespace, or none."""
    steps = ([step if step in ("", "*") else f"{{*}}{step}" for step in path.split("/")] for path in paths)
    return [element for path in steps for element in root.iterfind("/".join(path))]


def _spellings(date: Element) -> list[str]:
    year, month, day = (text_of(date.find(f"{{*}}{part}")) for part in ("year", "month", "day"))
    if year:
        parts = [year, *(part.zfill(2) for part in takewhile(str.isdigit, (month, day)))]
        return ["-".join(parts), year]
    return [text_of(date), date.get("normal") or date.get("when") or ""]
