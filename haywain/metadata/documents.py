"""JATS, EAD and TEI, in which headers, sections and citations use the same elements as the work itself."""

import re
from itertools import takewhile
from typing import NamedTuple

from haywain.metadata.crosswalk import place_of
from haywain.metadata.dates import first_date
from haywain.metadata.summary import summarise
from haywain.metadata.text import add, one_line
from haywain.metadata.values import leaves, name_of, text_of
from haywain.record import Record
from haywain.xml import Element


class Paths(NamedTuple):
    """Where the work's own values are, best first."""

    titles: str
    dates: str
    creators: str
    others: str


_JATS = Paths(
    "front/article-meta/title-group/article-title",
    "front/article-meta/pub-date",
    "front/article-meta/contrib-group/contrib[@contrib-type='author']",
    "front/article-meta/* front/journal-meta/* front/journal-meta/journal-title-group/*",
)
_EAD = Paths(
    "archdesc/did/unittitle",
    "archdesc/did//unitdate",
    "archdesc/did/origination",
    "archdesc/did//* archdesc/controlaccess//*",
)
_TEI = Paths(
    "teiHeader/fileDesc/titleStmt/title",
    "teiHeader//origin//origDate teiHeader//creation/date teiHeader//sourceDesc/*/date"
    " teiHeader//sourceDesc//imprint/date",
    "teiHeader/fileDesc/titleStmt/author",
    "teiHeader/fileDesc/titleStmt/* teiHeader/profileDesc/langUsage/* teiHeader//msDesc/msIdentifier/*",
)
# By the root and a child of it, since a name such as `article` is too common to tell a format.
_FORMATS = {
    "article": ("front", _JATS),
    "ead": ("archdesc", _EAD),
    **dict.fromkeys(("tei", "tei.2"), ("teiHeader", _TEI)),
}
_OTHER_EVENT = re.compile("release|submit|embargo|receiv|accept|correct|retract|updat").search


def paths_of(root: Element) -> Paths | None:
    child, paths = _FORMATS.get(name_of(str(root.tag)), ("", None))
    return paths if paths and _find(root, child) else None


def describe(record: Record, root: Element, paths: Paths) -> None:
    titles, dates, creators, others = (_find(root, one) for one in paths)
    own = {*titles, *creators, *others}
    for value in leaves(root):
        name, parent = value.name, value.element.getparent()
        if value.element not in own and parent is not None and place_of(name, {}):
            name = f"{name_of(str(parent.tag))}_{name}"
        add(record.fields, name, value.text)
    summarise(record)
    record.title = one_line(text_of(titles[0])) if titles else record.title
    dates = [date for date in dates if not _OTHER_EVENT(date.get("pub-type", "") + date.get("date-type", ""))]
    record.date = first_date(text for date in dates for text in _spellings(date))
    for name in map(_name, creators):
        if name not in record.fields.get("author", ()):
            add(record.fields, "creator", name)


def _find(root: Element, paths: str) -> list[Element]:
    """In any namespace, or none."""
    return [
        found for path in paths.split() for found in root.iterfind(re.sub(r"(^|/)(?=\w)", r"\1{*}", path))
    ]


def _name(creator: Element) -> str:
    if surname := _find(creator, ".//surname"):
        given = " ".join(map(text_of, _find(creator, ".//given-names .//forename")))
        return ", ".join(filter(None, [text_of(surname[0]), given]))
    return one_line(text_of(next(iter(_find(creator, "collab string-name persname corpname")), creator)))


def _spellings(date: Element) -> list[str]:
    year, month, day = (text_of(date.find(f"{{*}}{part}")) for part in ("year", "month", "day"))
    if year:
        parts = [year, *(part.zfill(2) for part in takewhile(str.isdigit, (month, day)))]
        return ["-".join(parts), year]
    return [text_of(date), date.get("normal") or date.get("when") or ""]
