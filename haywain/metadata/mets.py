"""What a METS 1 or METS 2 document says of the work itself, and not of its parts."""

import re

from haywain.metadata.addresses import Address, Kind, kind_of
from haywain.metadata.links import is_web
from haywain.metadata.mets_levels import description_ids, own_description, own_divs
from haywain.metadata.text import one_line
from haywain.metadata.values import text_of
from haywain.xml import Element

ROOTS = ("{http://www.loc.gov/METS/}mets", "{http://www.loc.gov/METS/v2}mets")

# Patterns for the tags of a description and its first child, the richest format first.
_FORMATS = (
    *("loc.gov/mods", "loc.gov/MARC21|leader$|controlfield$", "datacite.org", "/dim}", "/epdcx/"),
    *("/oai_dc/", "purl.org/dc/"),
)
_DFG_VIEWER = "{http://dfg-viewer.de/}"
_THUMBNAIL_USES = ("teaser", "thumb")  # how USE begins, best first


def main_description(mets: Element) -> Element | None:
    """What the work's own dmdSec wraps, such as a <mods>. None if none can be told to be its own."""
    rivals = candidates(mets)
    return own_description(rivals, label(mets) or "") if len(rivals) > 1 else next(iter(rivals), None)


def candidates(mets: Element) -> dict[Element, Element]:
    """The descriptions of the work's own level in the richest format, each with its section."""
    sections = [
        *mets.iterfind("{*}dmdSec"),
        *(md for md in mets.iterfind("{*}mdSec//{*}md") if _is_descriptive(md)),
    ]
    contents = {section: content for section in sections if (content := _content(section)) is not None}
    groups: dict[tuple[object, ...], list[Element]] = {}
    for section, content in contents.items():
        # Sections of one group and one format are versions of one description, if their status says so.
        is_version = section.get("GROUPID") and section.get("STATUS")
        groups.setdefault((section.get("GROUPID"), content.tag) if is_version else (section,), []).append(
            section
        )
    latest = {
        each: newest for group in groups.values() for newest in [max(group, key=_recency)] for each in group
    }
    described = {section: contents[latest[section]] for section in contents}
    by_id = {section.get("ID"): section for section in contents}
    levels = [[by_id[key] for key in description_ids(div) if key in by_id] for div in own_divs(mets)]
    if not any(_rank(described[section]) < len(_FORMATS) for level in levels for section in level):
        named = {key for part in mets.iter("{*}div", "{*}file") for key in description_ids(part)}
        levels.append([section for section in contents if section.get("ID") not in named])
    ranks = {section: _rank(content) for section, content in described.items()}
    known = (level for level in levels if any(ranks[section] < len(_FORMATS) for section in level))
    if not (level := next(known, None) or next(filter(None, levels), None)):
        return {}
    best = min(ranks[section] for section in level)
    return {described[section]: section for section in level if ranks[section] == best}


def label(mets: Element) -> str | None:
    labels = (one_line(element.get("LABEL", "")) for element in (mets, *own_divs(mets)))
    return next(filter(None, labels), None)


def addresses(mets: Element) -> list[Address]:
    """The page and IIIF manifest of the DFG Viewer's profile, and the first thumbnail on the web."""
    pages = map(text_of, mets.iter(f"{_DFG_VIEWER}presentation"))
    found = [(kind_of(page), page) for page in pages]
    found += ((Kind.MANIFEST, text_of(manifest)) for manifest in mets.iter(f"{_DFG_VIEWER}iiif"))
    for use in _THUMBNAIL_USES:
        holders = (
            each for each in mets.iter("{*}fileGrp", "{*}file") if each.get("USE", "").lower().startswith(use)
        )
        locations = (location for holder in holders for location in holder.iter("{*}FLocat"))
        links = (
            each.get("{http://www.w3.org/1999/xlink}href") or each.get("LOCREF", "") for each in locations
        )
        found.append((Kind.THUMBNAIL, next(filter(is_web, links), "")))
    return [(kind, url) for kind, url in found if is_web(url)]


def _is_descriptive(md: Element) -> bool:
    uses = (element.get("USE") for element in (md, *md.iterancestors()))
    return next(filter(None, uses), "DESCRIPTIVE").upper() == "DESCRIPTIVE"


def _content(section: Element) -> Element | None:
    data = section.find("{*}mdWrap/{*}xmlData")
    if data is None or not text_of(data) or section.get("STATUS", "").endswith(("superseded", "deleted")):
        return None
    children = data.findall("*")
    # Dublin Core elements may stand directly in xmlData, with no root of their own.
    return children[0] if len(children) == 1 and len(children[0]) else data


def _recency(section: Element) -> tuple[bool, str]:
    return section.get("STATUS", "").lower().startswith(("update", "current")), section.get("CREATED", "")


def _rank(content: Element) -> int:
    first = content.find("*")
    tags = str(content.tag) + ("" if first is None else str(first.tag))
    return next((rank for rank, pattern in enumerate(_FORMATS) if re.search(pattern, tags)), len(_FORMATS))
