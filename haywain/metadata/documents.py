"""JATS, EAD and TEI, in which headers, sections and citations use the same elements as the work itself."""

import re
from collections.abc import Iterable
from copy import deepcopy
from itertools import takewhile
from typing import NamedTuple

from haywain.metadata.crosswalk import place_of
from haywain.metadata.date_kinds import joined, names_other_event
from haywain.metadata.dates import first_date, to_edtf
from haywain.metadata.edtf import year_range
from haywain.metadata.roles import is_creator
from haywain.metadata.summary import summarise
from haywain.metadata.text import SUPERSCRIPTS, add, one_line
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
    "front/article-meta/contrib-group/contrib[@contrib-type='author']"
    " front/article-meta/contrib-group[@content-type='author']/contrib",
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
_OTHER_AGENT = re.compile(
    r"\b(?:source|subject|donor|dnr|dealer|seller|sll|depositor|dpt|former owner|fmo)s?\b", re.IGNORECASE
).search
_EAD_NAMES = ("persname", "corpname", "famname", "name")
_GIVEN = "../*[local-name()='given-names' or local-name()='forename']"
# What stands within a title or a name and is no part of it. A group's members are in its contrib-group.
_ASIDES = ("fn", "note", "footnote", "aff", "affiliation", "email", "idno", "address", "contrib-group")
_TEX_BODY = re.compile(r"\\begin\{document\}(.*)\\end\{document\}", re.DOTALL).search


def paths_of(root: Element) -> Paths | None:
    child, paths = _FORMATS.get(name_of(str(root.tag)), ("", None))
    return paths if paths and _find(root, child) else None


def describe(record: Record, root: Element, paths: Paths) -> None:
    titles, dates, creators, others = (_find(root, one) for one in paths)
    titles = sorted(titles, key=_is_lesser_title)
    creators = [one for one in dict.fromkeys(creators) if one.get("contrib-type", "author") == "author"]
    own = {*titles, *creators, *others}
    cleaned = {*titles, *creators}
    subjects = set(_find(root, "archdesc/controlaccess//title"))
    for value in leaves(root):
        name, parent = value.name, value.element.getparent()
        if value.element in cleaned and not value.attribute:
            value.text = _own_text(value.element) if len(value.element) else value.text
            for aside in filter(_is_aside, value.element.iterdescendants("*")):
                add(
                    record.fields,
                    f"{name_of(str(value.element.tag))}_{name_of(str(aside.tag))}",
                    text_of(aside),
                )
        elif value.element in subjects and not value.attribute:
            name = name.replace("title", "subject", 1)
        elif value.element not in own and parent is not None and place_of(name, {}):
            name = f"{name_of(str(parent.tag))}_{name}"
        add(record.fields, name, value.text)
    summarise(record)
    record.title = _own_text(titles[0]) if titles else record.title
    dates = sorted(filter(_dates_the_work, dates), key=_is_bulk)
    record.date = first_date(text for date in dates for text in _spellings(date))
    if paths is _EAD or len(_find(root, "teiHeader//msPart")) > 1:
        periods = (one for one in dates if not _is_bulk(one) and name_of(str(one.tag)) != "date")
        record.date = _span(periods) or record.date
    for name in (_name(agent) for creator in creators for agent in _agents(creator)):
        if name not in record.fields.get("author", ()):
            add(record.fields, "creator", name)


def _find(root: Element, paths: str) -> list[Element]:
    """In any namespace, or none."""
    return [
        found for path in paths.split() for found in root.iterfind(re.sub(r"(^|/)(?=\w)", r"\1{*}", path))
    ]


def _attributes(element: Element, names: str) -> str:
    return " ".join(element.get(name, "") for name in names.split()).strip()


def _dates_the_work(date: Element) -> bool:
    return not (
        _OTHER_EVENT(_attributes(date, "pub-type date-type"))
        or names_other_event(_attributes(date, "datechar label"))
    )


def _is_lesser_title(title: Element) -> bool:
    """TEI lists that of a series or journal, and a subtitle, beside the work's own."""
    return title.get("level") in ("s", "j") or title.get("type", "main") not in ("main", "full")


def _is_bulk(date: Element) -> bool:
    """A bulk date covers only most of a collection."""
    return "bulk" in _attributes(date, "type unitdatetype label").lower()


def _is_aside(element: Element) -> bool:
    """A cross-reference is one where it is a mark such as 1 or *, and not words of the sentence."""
    name = name_of(str(element.tag))
    return name in _ASIDES or (name == "xref" and not re.search(r"[^\W\d]{3}", text_of(element)))


def _is_exponent(sup: Element) -> bool:
    before = sup.xpath("string(preceding-sibling::node()[1])")
    return before[-1:].isdigit() and not len(sup) and text_of(sup).lstrip("-−+").isdigit()


def _own_text(element: Element) -> str:
    """A title or name on one line, without its asides, and with each formula once."""
    element = deepcopy(element)
    for part in list(element.iterdescendants("*")):
        name = name_of(str(part.tag))
        if _is_aside(part) or name in ("annotation", "annotation-xml"):
            part.clear(keep_tail=True)
        elif name == "sup" and _is_exponent(part):
            part.text = text_of(part).translate(SUPERSCRIPTS)
        elif name == "break":
            part.text = " "
        elif name == "alternatives":
            part[:] = (_find(part, "math textual-form tex-math") or part[:])[:1]
        elif name == "tex-math" and (body := _TEX_BODY(part.text or "")):
            part.text = body[1].strip().strip("$")
    return one_line(text_of(element))


def _agents(creator: Element) -> list[Element]:
    """EAD's origination may hold several names, and those of donors and subjects too."""
    if name_of(str(creator.tag)) != "origination":
        return [creator]
    label = creator.get("label", "")
    return [
        agent
        for agent in [each for each in creator if name_of(str(each.tag)) in _EAD_NAMES] or [creator]
        if is_creator([label.rstrip(": ")])
        or not _OTHER_AGENT(f"{label} {_attributes(agent, 'role relator')}")
    ]


def _name(agent: Element) -> str:
    """Of several forms of a name, the first."""
    forms = "collab collab-alternatives collab-wrap collab-name name-alternatives name string-name persName"
    while not (agent.text or "").strip() and (inner := _find(agent, forms)):
        agent = inner[0]
    if surname := _find(agent, "surname persName/surname name/surname"):
        given = " ".join(map(text_of, surname[0].xpath(_GIVEN)))
        return ", ".join(filter(None, [text_of(surname[0]), given]))
    parts = (_own_text(part).rstrip(",") for part in _find(agent, "part") or [agent])
    return ", ".join(filter(None, parts))


def _spellings(date: Element) -> list[str]:
    year, month, day = (text_of(date.find(f"{{*}}{part}")) for part in ("year", "month", "day"))
    if year:
        parts = [year, *(part.zfill(2) for part in takewhile(str.isdigit, (month, day)))]
        return ["-".join(parts), year]
    ends = [_attributes(date, names) for names in ("notBefore from", "notAfter to")]
    coded = date.get("normal") or date.get("when") or joined(to_edtf(ends[0]), to_edtf(ends[1])) or ""
    is_readable = re.search("^$|gregor|julian", date.get("calendar", ""), re.IGNORECASE)
    return [text_of(date), coded] if is_readable else [coded]


def _span(dates: Iterable[Element]) -> str | None:
    """A collection, or a manuscript of several parts, may state each of its periods apart."""
    periods = list(filter(None, (first_date(_spellings(date)) for date in dates)))
    if len(periods) < 2:
        return None
    first = min(periods, key=lambda period: year_range(period)[0] or 0)
    return joined(first, max(periods, key=lambda period: year_range(period)[1] or 9999))
