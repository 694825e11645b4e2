"""JATS, Crossref, EAD and TEI, in which headers, sections and citations use the same elements as the work.

Sources: the JATS, EAD 2002 and EAD3 tag libraries, Crossref's metadata schema, and the TEI P5 Guidelines.
"""

import re
from collections.abc import Iterable, Iterator
from copy import deepcopy
from itertools import takewhile
from typing import NamedTuple

from haywain.metadata.addresses import Address, best_url, classified, kind_of
from haywain.metadata.crosswalk import place_of
from haywain.metadata.date_kinds import joined, made_after_issue, names_other_event, qualified, spanning
from haywain.metadata.dates import first_date, from_coded, to_edtf
from haywain.metadata.edtf import overlaps
from haywain.metadata.links import is_web
from haywain.metadata.roles import is_contributor, is_creator
from haywain.metadata.summary import summarise
from haywain.metadata.text import add, one_line, without_markup
from haywain.metadata.values import leaves, name_of, text_of
from haywain.record import Record
from haywain.xml import Element


class Paths(NamedTuple):
    """Where a format has the work's own values, best first. Paths after a | are a fallback."""

    work: str  # from the root. The other paths start here
    titles: str
    dates: str
    creators: str
    links: str
    others: str
    subjects: str = ""  # titles of other works, which this one is about
    periods: str = ""  # dates that each cover only a part of the work
    made: str = ""  # dates that count only if they are not after the others
    agents: str = ""  # within a creator that may hold several names
    date_types: str = ""  # a pattern for the types of date that count, where only some do


_JATS = Paths(
    work="front",
    titles="article-meta/title-group/article-title",
    dates="article-meta/pub-date",
    creators="article-meta/contrib-group/contrib[@contrib-type='author']"
    " article-meta/contrib-group[@content-type='author']/contrib",
    links="article-meta/self-uri article-meta/article-id[@pub-id-type='doi']",
    others="article-meta/* journal-meta/* journal-meta/journal-title-group/*",
    date_types="pub|collection|issue|cover|print|electronic|online",
)
_CROSSREF = Paths(
    work=".//journal_article | .//conference_paper | .//content_item | .//dataset | .//book_metadata"
    " | .//doi_data/..",
    titles="titles/title",
    dates="publication_date posted_date approval_date database_date/publication_date",
    creators="contributors/*[@contributor_role='author'] person_name",
    links="doi_data/resource doi_data/doi",
    others="* titles/* pages/* doi_data/doi ../journal_metadata/issn ../journal_issue/issue"
    " ../journal_issue/journal_volume/volume",
)
_EAD = Paths(
    work="archdesc",
    titles="did/unittitle",
    dates="did//unitdate did/unitdatestructured",
    creators="did/origination",
    links="../eadheader/eadid ../control/recordid",
    others="did//* controlaccess//*",
    subjects="controlaccess//title",
    periods="did//unitdate did/unitdatestructured",
    agents="persname corpname famname name",
)
_TEI = Paths(
    work="teiHeader",
    titles="fileDesc/titleStmt/title",
    dates=".//origin//origDate .//creation/date .//sourceDesc/*/date .//sourceDesc//imprint/date",
    creators="fileDesc/titleStmt/author | .//msItem/author .//msItemStruct/author",
    links="fileDesc/publicationStmt/idno",
    others="fileDesc/titleStmt/* profileDesc/langUsage/* .//msDesc/msIdentifier/*",
    periods=".//msPart//origin//origDate",
    made=".//creation/date",
)
# A TEI document whose whole text is one bibliographic description is a record of that work.
_TEI_RECORD = Paths(
    work="text/body/listBibl/biblFull text/body/biblFull",
    titles="titleStmt/title",
    dates="sourceDesc//imprint/date",
    creators="titleStmt/author",
    links="publicationStmt/idno",
    others="titleStmt/* profileDesc/langUsage/* profileDesc/abstract",
)
# By the root, which must also hold the work: a name such as `article` is too common to tell a format.
_FORMATS = {
    "article": _JATS,
    **dict.fromkeys(("crossref", "crossref_result", "doi_batch", "doi_record", "doi_records"), _CROSSREF),
    "ead": _EAD,
    **dict.fromkeys(("tei", "tei.2"), _TEI),
}
_OTHER_AGENT = re.compile(
    r"\b(?:source|subject|donor|dnr|dealer|seller|sll|depositor|dpt|former owner|fmo)s?\b", re.IGNORECASE
).search
# The parts of a person's name, in the order of "Surname, Given names, Suffix".
_NAME_PARTS = (("namelink", "surname"), ("given-names", "given_name", "forename"), ("suffix", "genname"))
_LINK_ATTRIBUTES = ("{http://www.w3.org/1999/xlink}href", "url", "instanceurl")
# What stands within a title or a name and is no part of it. A group's members are in its contrib-group.
_ASIDES = ("fn", "note", "footnote", "aff", "affiliation", "email", "idno", "address", "contrib-group")


def paths_of(root: Element) -> Paths | None:
    paths = _FORMATS.get(name_of(str(root.tag)))
    if paths is _TEI and len(works := _find(root, _TEI_RECORD.work)) == 1:
        return _TEI_RECORD if text_of(works[0]) == text_of(root.find("{*}text/{*}body")) else _TEI
    return paths if paths and _find(root, paths.work) else None


def describe(record: Record, root: Element, paths: Paths) -> None:
    work = _find(root, paths.work)[0]
    titles = sorted(_find(work, paths.titles), key=_is_lesser_title)
    creators = list(filter(_has_creator_role, _find(work, paths.creators)))
    own = {*titles, *creators, *_find(work, paths.others)}
    # A manuscript states its own languages, and langUsage then gives that of its description.
    written_in = _find(work, ".//msContents//textLang[@mainLang]")
    own.difference_update(_find(work, "profileDesc/langUsage/*") if written_in else ())
    cleaned = {*titles, *creators}
    subjects = set(_find(work, paths.subjects))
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
    for code in dict.fromkeys(
        " ".join(_attributes(one, "mainLang otherLangs") for one in written_in).split()
    ):
        add(record.fields, "language", code)
    summarise(record)
    record.title = one_line(without_markup(_own_text(titles[0]))) if titles else record.title
    record.date = _date(work, paths)
    record.url = best_url(_addresses(_find(work, paths.links))) or record.url
    agents = ((kind, _name(agent)) for creator in creators for kind, agent in _agents(creator, paths))
    for kind, name in dict.fromkeys(agents):
        add(record.fields, kind, without_markup(name))


def _find(root: Element, paths: str) -> list[Element]:
    """In any namespace, or none."""
    for choice in paths.split("|"):
        steps = (re.sub(r"(^|/)(?=\w)", r"\1{*}", path) for path in choice.split())
        if found := [element for path in steps for element in root.iterfind(path)]:
            return list(dict.fromkeys(found))
    return []


def _attributes(element: Element, names: str) -> str:
    return " ".join(element.get(name, "") for name in names.split()).strip()


def _addresses(links: list[Element]) -> Iterable[Address]:
    for link in links:
        if url := next(filter(is_web, (link.get(name, "") for name in _LINK_ATTRIBUTES)), None):
            yield kind_of(url, media_type=link.get("content-type", "")), url
        else:
            yield from classified([text_of(link)])


def _has_creator_role(creator: Element) -> bool:
    roles = _attributes(creator, "contrib-type contributor_role role").split()
    return not roles or is_creator(roles)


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


def _own_text(element: Element) -> str:
    """A title or name on one line, without its asides."""
    element = deepcopy(element)
    for part in list(element.iterdescendants("*")):
        if _is_aside(part) or name_of(str(part.tag)) == "del":
            part.clear(keep_tail=True)
    return one_line(text_of(element))


def _agents(creator: Element, paths: Paths) -> Iterator[tuple[str, Element]]:
    """Where a creator may hold several names, they may be those of editors, donors and subjects too."""
    if not paths.agents:
        yield "creator", creator
        return
    label = creator.get("label", "")
    for agent in [each for each in creator if name_of(str(each.tag)) in paths.agents.split()] or [creator]:
        role = _attributes(agent, "role relator")
        if is_creator([label]):
            yield "creator", agent
        elif not _OTHER_AGENT(f"{label} {role}"):
            is_other = not is_creator(re.split("[()]", role)) if role else is_contributor(label)
            yield "contributor" if is_other else "creator", agent


def _name(agent: Element) -> str:
    """Of several forms of a name, the first."""
    forms = "collab collab-alternatives collab-wrap collab-name name-alternatives name string-name persName"
    while not (agent.text or "").strip() and (inner := _find(agent, forms)):
        agent = inner[0]
    if surname := _find(agent, "surname persName/surname name/surname"):
        return _inverted(surname[0].xpath("..")[0])
    parts = (_own_text(part).rstrip(",") for part in _find(agent, "part") or [agent])
    return ", ".join(filter(None, parts))


def _inverted(name: Element) -> str:
    """A name with words outside its marked parts stays as it is written, so that none is lost."""
    if re.search(r"\w", "".join(name.xpath("text()"))):
        return _own_text(name)
    parts = (
        " ".join(_own_text(part) for part in name if name_of(str(part.tag)) in tags) for tags in _NAME_PARTS
    )
    return ", ".join(filter(None, parts))


def _date(work: Element, paths: Paths) -> str | None:
    dates, periods = (
        [date for date in _find(work, path) if _dates_the_work(date, paths)]
        for path in (paths.dates, paths.periods)
    )
    if made := _find(work, paths.made):
        others = [_reading(date) for date in dates if date not in made]
        dates = [date for date in dates if not (date in made and made_after_issue(_reading(date), others))]
    periods = [date for date in periods if not _is_bulk(date)]
    span = _span(periods) if len(periods) > 1 else None
    return span or next(filter(None, map(_reading, sorted(dates, key=_is_bulk))), None)


def _dates_the_work(date: Element, paths: Paths) -> bool:
    kinds = _attributes(date, "pub-type date-type").lower().split()
    is_wanted = all(re.search(paths.date_types, kind) for kind in kinds)
    return is_wanted and not names_other_event(_attributes(date, "pub-type date-type type datechar label"))


def _reading(date: Element) -> str | None:
    year, month, day = (text_of(date.find(f"{{*}}{part}")) for part in ("year", "month", "day"))
    if year:
        month = month if month.zfill(2) <= "12" else ""  # Crossref has codes for seasons and quarters
        parts = [year, *(part.zfill(2) for part in takewhile(str.isdigit, (month, day)))]
        return first_date(["-".join(parts), year])
    if ends := _find(date, "fromdate todate"):
        by_name = {name_of(str(end.tag)): _reading(end) for end in ends}
        return joined(by_name.get("fromdate"), by_name.get("todate"))
    if members := _find(date, "datesingle daterange dateset"):
        return qualified(_span(members), date.get("certainty", ""))
    return _written_or_coded(date)


def _written_or_coded(date: Element) -> str | None:
    """The text may add "ca.", but the coded date outweighs a text that contradicts or only repeats it."""
    start, end = (
        from_coded(_attributes(date, names)) for names in ("notBefore notbefore from", "notAfter notafter to")
    )
    code = date.get("normal") or date.get("when") or date.get("standarddate") or ""
    coded = from_coded(code) if code else joined(start, end)
    is_readable = re.search("^$|gregor|julian", date.get("calendar", ""), re.IGNORECASE)
    written = to_edtf(text) if (text := text_of(date)) != (code or coded) and is_readable else None
    return written if written and (not coded or overlaps(written, coded)) else coded


def _span(dates: Iterable[Element]) -> str | None:
    return spanning(list(filter(None, map(_reading, dates))))
