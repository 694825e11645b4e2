"""Telling the object of a METS document from its hosts and its parts, which the document may describe too.

Sources: the structMaps of the DFG Viewer's profile, of the Czech NDK and of docWorks.
"""

import re
from collections.abc import Callable
from math import inf

from haywain.metadata.edtf import bounds
from haywain.metadata.mods import M, display_title, main_title
from haywain.metadata.mods_dates import date_of
from haywain.metadata.values import text_of
from haywain.xml import Element

_XLINK = "{http://www.w3.org/1999/xlink}"
_SERIAL = "periodical|newspaper|journal|serial|series|zeitungs?|zeitschrift(?:en)?"
# Types of div: what is delivered as one object, what holds several of those, and any other whole work.
# They decide only what the links to the pages leave open.
_UNIT = re.compile(rf"(?:(?<![a-z])|{_SERIAL})(?:volume|issue|year|band|heft|ausgabe)$").search
_HOST = re.compile(rf"{_SERIAL}|multi|collection|title$").search
_WHOLE = re.compile(r"monograph|book|manuscript|thesis").search
_PART = re.compile(r"(?:page|leaf|plate|illustration|chapter|section)$").search
# What the ID or label of a section calls a description of a host, or of the scan.
_OF_ANOTHER = re.compile(
    r"(?<![a-z])(?:collection|series|host|parent|anchor|title|elec(?:tronic)?|digital)(?![a-z])",
    re.IGNORECASE,
).search


def description_ids(element: Element) -> list[str]:
    return (element.get("DMDID") or element.get("MDID") or "").split()


def is_part(div: Element) -> bool:
    """Whether it is a page or a chapter, say, even if the document shows no other."""
    above, kind = next(div.iterancestors()), _type(div)
    if _PART(kind):
        return True
    if above.tag != div.tag or _UNIT(kind) or _WHOLE(kind) or div.find("{*}fptr") is None:
        return False
    return not kind or bool(div.get("ORDER")) or "physical" in map(_type, div.iterancestors("{*}structMap"))


def own_divs(mets: Element) -> list[Element]:
    """The divs that stand for the object itself, best first."""
    maps = [*mets.iterfind("{*}structMap"), *mets.iterfind("{*}structSec/{*}structMap")]
    maps.sort(key=lambda each: _type(each) != "logical")
    # The top of the physical map stands for the files that are delivered, whatever else is described.
    tops = [div for each in maps[1:] if _type(each) == "physical" for div in each.iterfind("{*}div")]
    linked = _linked_to_all_pages(mets, tops)
    delivered = {key for div in tops for key in description_ids(div)}
    own: list[Element] = []
    of_hosts: set[str] = set()
    for struct_map in maps:
        chain = _chain(struct_map, delivered, linked)
        if not chain:
            continue
        at = _object_at(chain, delivered, linked)
        is_linked = chain[at] in linked
        hosts = [div for div in chain[:at] if _is_host(div, delivered, is_linked and div not in linked)]
        has_parts = _UNIT(kind := _type(chain[at])) or _WHOLE(kind) or _HOST(kind)
        below = [] if has_parts else [div for div in chain[at + 1 :] if _type(div) != "chapter"]
        divs = [chain[at], *below, *(div for div in chain[:at] if div not in hosts)]
        own += [div for div in divs if not (keys := description_ids(div)) or not of_hosts.issuperset(keys)]
        of_hosts.update(key for div in hosts for key in description_ids(div))
    return own


def _linked_to_all_pages(mets: Element, tops: list[Element]) -> set[Element]:
    """The divs that the structLink ties to the top of a physical map, or to each of its pages."""
    targets: dict[str | None, set[str | None]] = {}
    for link in mets.iterfind("{*}structLink/{*}smLink"):
        start, end = (link.get(_XLINK + name) or link.get(name) for name in ("from", "to"))
        targets.setdefault(start, set()).add(end)
    wholes = [
        {div.get("ID") for div in divs} for top in tops for divs in ([top], top.findall("{*}div")) if divs
    ]
    ids = {start for start, ends in targets.items() if start and any(whole <= ends for whole in wholes)}
    # A book's only chapter may fill every page, and is still a part.
    return {
        div
        for div in (mets.iter("{*}div") if ids else ())
        if div.get("ID") in ids
        and _type(div) != "chapter"
        and not any(_WHOLE(kind) and not _HOST(kind) for kind in map(_type, div.iterancestors("{*}div")))
    }


def _chain(struct_map: Element, delivered: set[str], linked: set[Element]) -> list[Element]:
    """The divs above the first fork. A delivered issue beside its supplement makes no fork."""
    chain = [struct_map]
    while True:
        divs = chain[-1].findall("{*}div")
        if len(divs) > 1 and linked.isdisjoint(chain) and delivered.isdisjoint(description_ids(chain[-1])):
            named = [div for div in divs if delivered.intersection(description_ids(div))]
            divs = named or [div for div in divs if not linked.isdisjoint(div.iter())]
        if len(divs) != 1:
            return chain[1:]
        chain += divs


def _object_at(chain: list[Element], delivered: set[str], linked: set[Element]) -> int:
    """The lowest volume or issue, or else the top; only of those linked to all pages, if any is."""
    # A div that points to a document stands for that one.
    here = [at for at, div in enumerate(chain) if div.find("{*}mptr") is None]
    if any(chain[at] in linked for at in here):
        here = [
            at for at in here if chain[at] in linked or delivered.intersection(description_ids(chain[at]))
        ]
    units = [
        at for at in here if _UNIT(_type(chain[at])) or delivered.intersection(description_ids(chain[at]))
    ]
    return units[-1] if units else here[0] if here else len(chain) - 1


def _is_host(above: Element, delivered: set[str], is_above_the_pages: bool) -> bool:
    """docWorks describes an issue on the volume above it, and on the physical map."""
    if above.find("{*}mptr") is not None or _HOST(_type(above)):
        return True
    return bool(is_above_the_pages or _UNIT(_type(above))) and not delivered.intersection(
        description_ids(above)
    )


def _type(element: Element) -> str:
    return element.get("TYPE", "").lower()


def own_description(sections: dict[Element, Element], label: str) -> Element | None:
    """Of several descriptions in one format, each with its section. None if they are of different works."""
    titles = {each: _title(each) for each in sections}
    dates = {each: date_of(each) or "" for each in sections}
    hosts = {_title(host) for each in sections for host in each.iterfind(f"{M}relatedItem[@type='host']")}
    signs: list[Callable[[Element], object]] = [
        lambda each: titles[each],
        lambda each: not _OF_ANOTHER(" ".join(sections[each].xpath("@ID | */@LABEL"))),
        lambda each: each.find(f"{M}typeOfResource[@collection='yes']") is None,
        lambda each: titles[each] not in hosts,
        lambda each: titles[each] == label.casefold(),
        lambda each: titles[each] in label.casefold(),
    ]
    rivals = list(sections)
    for is_own in signs:
        rivals = list(filter(is_own, rivals)) or rivals
    language = _language(rivals[0])  # a translation has another title, and is of the same work
    if len({titles[each] for each in rivals if _language(each) == language}) > 1:
        return None
    # Under one title, a host's run ends later than its issue, and so does a scan.
    return min(rivals, key=lambda each: _end(dates[each]))


def _title(description: Element) -> str:
    info = main_title(description)
    return (text_of(description.find("{*}title")) if info is None else display_title(info)).casefold()


def _language(description: Element) -> str:
    titles = "(. | *[starts-with(local-name(), 'title')] | *[local-name() = 'titleInfo']/*)"
    return str(description.xpath(f"string({titles}/@*[local-name() = 'lang'])"))


def _end(edtf: str) -> tuple[float, ...]:
    return (bounds(edtf) or (None, None))[1] or (inf,)
