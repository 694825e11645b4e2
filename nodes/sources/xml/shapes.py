"""Where an XML document keeps its records, and what it says around them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from haywain.metadata.description import is_known_format
from haywain.xml import Element, local_name
from nodes.extract.clues import LIST_NAME
from nodes.extract.documents import Clue
from nodes.extract.xml_clues import below

# Where records usually have their id, best first.
_OWN_IDS = ("{*}controlfield[@tag='001']", "{*}recordInfo/{*}recordIdentifier", "{*}header/{*}identifier")
_ID_ATTRIBUTES = ("id", "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}about")
_OTHER_IDS = ("{*}id", "{*}guid", "{*}identifier", "*[@name='id']")


def likely_list(root: Element) -> tuple[str, list[Element]] | None:
    """The selector and the elements that look most like the records. None for a lone record."""
    groups = defaultdict(list)
    for path, element in (
        () if is_known_format(root, or_wrapped=False) else below(root, f"/{local_name(root)}")
    ):
        if len(element) or len(element.keys()) > 1:
            groups[path].append(element)

    def rank(path: str) -> tuple[bool, int, bool, int]:
        above = (path[: step.start()] for step in re.finditer("/", path))
        first = groups[path][0]
        is_outermost = all(len(groups[one]) < 2 or _only_hold(groups[one], groups[path]) for one in above)
        is_named = bool(LIST_NAME(local_name(first))) and not local_name(first).endswith(("s", "data"))
        is_known = is_known_format(first, or_wrapped=False)
        return is_outermost and (is_named or is_known), len(groups[path]) * is_outermost, is_known, -len(path)

    if not (best := max(list(groups), key=rank, default=None)):
        return None
    has_id = root.get("id") or any(local_name(child) in ("id", "identifier") for child in root[:50])
    is_list = len(groups[best]) > 1
    return (
        (best, groups[best])
        if (rank(best)[0] and is_list) or (not has_id and (rank(best)[0] or is_list))
        else None
    )


def _only_hold(outer: list[Element], inner: list[Element]) -> bool:
    """As boxes hold items: they have no id or value of their own, and what is in them has ids."""
    first = outer[0]
    is_bare = not usual_id(first) and all(len(one) or one.tag == inner[0].tag for one in first)
    return is_bare and len(inner) > len(outer) and bool(usual_id(inner[0]))


def others_like(root: Element, records: list[Element]) -> list[str]:
    """The selectors of further elements that look like these records, or stand among them with an id."""
    first, taken = records[0], frozenset(records)
    names, holders = _names_in(first), {above for one in records for above in one.iterancestors()}

    def is_like(one: Element) -> bool:
        if one in holders or bool(usual_id(one)) != bool(usual_id(first)) or not (own := _names_in(one)):
            return False
        is_among = one.getparent() is first.getparent() and bool(len(one) and usual_id(one))
        return is_among or one.tag == first.tag or 2 * len(names & own) > len(names | own)

    paths = dict.fromkeys(
        path for path, one in below(root, f"/{local_name(root)}", taken, 20) if is_like(one)
    )
    return [path for path in paths if not any(path.startswith(f"{other}/") for other in paths)]


def likely_record(root: Element) -> str | None:
    """The selector of an element that has parts, and an id or a title among them."""
    top = f"/{local_name(root)}"
    for path, one in [*below(root, top), (top, root)]:
        if len(one) and ("title" in map(str.lower, _names_in(one)) or (usual_id(one) and one is not root)):
            return path
    return None


def _names_in(element: Element) -> set[str]:
    return {*map(local_name, element), *element.keys()} - {""}


def usual_id(record: Element, stated: str = "") -> str:
    def candidates() -> Iterator[str | None]:
        yield from map(record.findtext, _OWN_IDS)
        yield stated
        yield from map(record.get, _ID_ATTRIBUTES)
        yield from map(record.findtext, _OTHER_IDS)

    return next(filter(None, ((text or "").strip() for text in candidates())), "")


def clues_in_web_page(root: Element, records: Sequence[Element]) -> set[Clue]:
    """Its links, other than those to records."""
    clues, listed = set(), {link for record in records for link in record.iter()}
    for link in (one for one in root.iterfind(".//*[@href]") if one not in listed):
        text = " ".join(str(link.xpath("string()")).split())
        if link.get("rel") == "next":
            clues.add(Clue("//*[@rel='next']/@href", "next", link.get("href", "")))
        elif link.tag == "a" and text and "'" not in text:
            name = "next" if re.fullmatch(r"(?i)next( page)?\W*", text) else "link"
            clues.add(Clue(f"//a[normalize-space()='{text}']/@href", name, link.get("href", "")))
    return {clue for clue in clues if not clue.text.endswith("#")}


def single_values(record: Element) -> dict[str, str]:
    """The first at each selector."""
    values = {f"@{name}": text for name, text in record.items() if "{" not in name}
    for path, element in below(record, "."):
        if not len(element) and element.text:
            values.setdefault(path.removeprefix("./"), element.text.strip())
    return values
