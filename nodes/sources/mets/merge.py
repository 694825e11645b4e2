"""Merges an update into an object's METS document, so that it goes on describing what the object holds."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from copy import deepcopy
from itertools import count, product

from lxml import etree

from haywain.metadata.mets import main_description
from haywain.metadata.mets_levels import description_ids, is_part
from haywain.record import Record
from haywain.xml import Element, local_name, parse

MAP, PAGE = "map ", "page of "  # before the TYPE of a map, and the ID of a file

Gaps = Mapping[str, tuple[str, bool]]  # by removed file: the file before it, and whether on the same page

_REFERENCES = ("ADMID", "DMDID", "MDID")
_SECTIONS = ("dmdSec", "amdSec", "techMD", "rightsMD", "sourceMD", "digiprovMD", "md", "mdGrp")
_ORDER = ("metsHdr", "dmdSec", "amdSec", "mdSec", "fileSec", "structMap", "structSec", "structLink")


def removals(mets: Element) -> list[str]:
    """The IDs of the files that an update asks to have removed."""
    return [file.get("ID", "") for file in _files(mets) if file.get("USE", "").strip().lower() == "remove"]


def without_parts(update: Element) -> Element:
    """A copy without the metadata of pages, chapters and files, of which an update may well show just one."""
    for section in _only_of_parts(copy := deepcopy(update), _files(copy)).values():
        _remove(section)
    return copy


def format_of(content: Element) -> str:
    """Of an mdWrap or mdRef."""
    kind = content.get("MDTYPE", "OTHER").upper()
    return (content.get("OTHERMDTYPE", kind) if kind == "OTHER" else kind).replace(":", "_")


def formats_in(element: Element) -> set[str]:
    return set(map(format_of, element.iter("{*}mdWrap", "{*}mdRef")))


def is_described_by_a_part(mets: Element) -> bool:
    """As a work of one page may be."""
    return _description(mets) in _of_parts(mets).values()


def gaps_left(mets: Element, gone: Collection[str]) -> Gaps:
    """Where these files are, for when they come back."""
    pages = list(_divs(mets).items())
    pairs = zip([("", None), *pages], pages, strict=False)
    return {id: (before, div is other) for (before, other), (id, div) in pairs if id in gone}


def merge(
    base: Element,
    update: Element,
    files: Collection[str],
    gone: Collection[str],
    describes: bool,
    may_take: Callable[[str], bool] = lambda name: True,
    gaps: Gaps | None = None,
    *,
    is_held: bool = False,
) -> list[str]:
    """Gives `base` these files of the update, and with `describes` its metadata. Both are changed.

    Returns names for the maps and the descriptions of pages that it has taken. `may_take` is asked for each.
    With `is_held`, the update is the object's present METS, whose maps are whole whatever `base` has become.
    """
    theirs, ours = (f"{{{etree.QName(root).namespace}}}" for root in (update, base))
    for element in list(update.iter(f"{theirs}*")):
        element.tag = ours + local_name(element)
    outdated, of_pages = set(_of_parts(base)), _page_descriptions(base)
    brought = _take_page_descriptions(base, update, may_take)
    if describes:
        _take_metadata(base, update)
    before = {file.get("ID", ""): file for file in _files(base)}
    outdated |= {id for name in (*files, *gone) if name in before for id in _references(before[name])}
    for id in before.keys() & set(gone):
        _remove_file(base, before.pop(id))
    for file in [file for file in _files(update) if file.get("ID") in files]:
        _take_file(base, update, file, before.get(file.get("ID", "")))
    own = deepcopy(base) if is_held else base
    taken = _take_maps(base, update, may_take, has_files=bool(files), is_held=is_held)
    placed = _divs(base)
    for id in [id for id in _divs(own) if id in before and id not in placed]:
        _add_to_pages(base, own, id, {})
    for id in [id for id in _pointed_to(update) if id in files and id not in before and id not in placed]:
        _add_to_pages(base, update, id, gaps or {})
    for id, page in _pages(base).items():
        if references := brought.get(id) or (not description_ids(page) and of_pages.get(id)):
            page.set(_description_attribute(base), " ".join(references))
    _drop_unused(base, outdated.union(*brought.values()))
    base[:] = sorted(base, key=_rank)
    return [*taken, *(PAGE + id for id in brought)]


def merged_records(records: list[Record]) -> Element:
    """The METS of the first, with the updates that follow it."""
    base, *others = (parse(record.documents["METS"].encode()) for record in records)
    gaps: dict[str, tuple[str, bool]] = {}
    for record, update in zip(records[1:], others, strict=True):
        files, left = [file.name for file in record.files], gaps_left(base, record.remove)
        merge(base, update, files, record.remove, record.update != "pco", gaps=gaps)
        gaps.update(left)
    return base


# Metadata


def _take_metadata(base: Element, update: Element) -> None:
    """The work's description keeps its ID, by which the structMap names it.

    So does one in another format, if each document has just one of that. The rest are matched by ID.
    """
    old, new = _description(base), _description(update)
    if new in _of_parts(update).values():
        new = None
    ours, theirs = _by_format(base), _by_format(update)
    for kind in [kind for kind in theirs if kind in ours and ours[kind] is not old]:
        if theirs[kind] is not new:
            _take_section(base, ours[kind], theirs[kind])
        elif old is not None:
            _remove(ours[kind])
    if old is not None and new is not None:
        _take_section(base, old, new)
    if new is not None and update.get("LABEL"):
        base.set("LABEL", update.get("LABEL", ""))
    of_files = {id for mets in (base, update) for file in _files(mets) for id in _references(file)}
    known = _sections(base)
    for section in update.xpath(
        "*[local-name() = 'dmdSec' or local-name() = 'amdSec'] | */*[local-name() = 'md']"
    ):
        namesake = known.get(section.get("ID", ""))
        if of_files.intersection(_sections(section)):
            continue
        if namesake is not None and namesake is old:
            section.set("ID", _free_id(base, section.get("ID", "")))
            _add_section(base, section)
        elif namesake is not None:
            _parent(namesake).replace(namesake, section)
        else:
            _add_section(base, section)


def _take_section(base: Element, old: Element, new: Element) -> None:
    old[:] = map(deepcopy, new)
    id, known, holder = new.get("ID"), _sections(base), _parent(new)
    if id and id not in known and new.find("{*}mdRef") is not None:  # its file's stream has that name
        for element, name in product(_own(base), _REFERENCES):
            if old.get("ID") in (ids := element.get(name, "").split()):
                element.set(name, " ".join(id if one == old.get("ID") else one for one in ids))
        old.set("ID", id)
    is_in_group = local_name(holder) == "amdSec"
    if not (is_in_group and holder.get("ID") in known):  # that will take the place of its namesake
        _remove(holder if is_in_group and len(holder.findall("*")) == 1 else new)


def _by_format(mets: Element) -> dict[str, Element]:
    """The descriptions and rights that are the only ones in their format, and that no part or file names."""
    of_parts = _only_of_parts(mets, _files(mets)).values()
    others = {"dmdAlliance", *(id for section in of_parts for id in _sections(section))}
    found = defaultdict(list)
    for id, section in _sections(mets).items():
        if id not in others and local_name(section) in ("dmdSec", "rightsMD"):
            for kind in formats_in(section) - {"OTHER"}:
                found[f"{local_name(section)} {kind}"].append(section)
    return {kind: one for kind, (one, *more) in found.items() if not more}


def _take_page_descriptions(
    base: Element, update: Element, may_take: Callable[[str], bool]
) -> dict[str, list[str]]:
    """Returns their new IDs, by file. The same ID may stand for another page in each document."""
    sections, renamed, taken = _of_parts(update), dict[str, str](), {}
    for file, ids in _page_descriptions(update).items():
        if (own := [id for id in ids if id in sections]) and may_take(PAGE + file):
            for id in (id for id in own if id not in renamed):
                renamed[id] = _free_id(base, id)
                _add_section(base, copy := deepcopy(sections[id]))
                copy.set("ID", renamed[id])
            taken[file] = [renamed[id] for id in own]
    of_pages = {id for ids in _page_descriptions(update).values() for id in ids if id in sections}
    for div in update.iter("{*}div"):
        if of_pages.intersection(ids := description_ids(div)):
            kept = (renamed.get(id, id) for id in ids if id in renamed or id not in of_pages)
            div.attrib.pop(name := _description_attribute(update), None)
            div.attrib.update({name: value} if (value := " ".join(kept)) else {})
    for id in of_pages:
        _remove(sections[id])
    return taken


def _page_descriptions(mets: Element) -> dict[str, list[str]]:
    return {id: ids for id, page in _pages(mets).items() if (ids := description_ids(page))}


def _of_parts(mets: Element) -> dict[str, Element]:
    """The sections that only parts name as their description."""
    return {id: one for id, one in _only_of_parts(mets).items() if local_name(one) in ("dmdSec", "md")}


def _only_of_parts(mets: Element, files: Collection[Element] = ()) -> dict[str, Element]:
    """The sections that only parts, or these files, name."""
    divs = [div for top in _maps(mets) for div in top.iter("{*}div") if _references(div)]
    parts, others = ({id for d in divs if is_part(d) == wish for id in _references(d)} for wish in (1, 0))
    ids = parts.union(*map(_references, files)) - others
    return {id: one for id, one in _sections(mets).items() if id in ids}


def _description_attribute(mets: Element) -> str:
    return "MDID" if str(mets.tag).endswith("v2}mets") else "DMDID"


def _description(mets: Element) -> Element | None:
    if (content := main_description(mets)) is not None:
        return next(content.iterancestors("{*}dmdSec", "{*}md"))
    references = (*mets.iterfind("{*}dmdSec/{*}mdRef"), *mets.iterfind("{*}mdSec//{*}md/{*}mdRef"))
    return _parent(references[0]) if references else None


def _add_section(base: Element, section: Element) -> None:
    home = {"md": "mdSec", "mdGrp": "mdSec", "dmdSec": "", "amdSec": ""}.get(local_name(section), "amdSec")
    (_child(base, home) if home else base).append(section)


def _drop_unused(base: Element, outdated: set[str]) -> None:
    """Sections that only described files that are gone, and references that lead nowhere."""
    used = {id for element in _own(base) for id in _references(element)}
    for id, section in _sections(base).items():
        if id in outdated - used and not used.intersection(_sections(section)):
            _remove(section)
    ids = {element.get("ID") for element in _own(base)}
    for element in _own(base):
        for name in (name for name in _REFERENCES if element.get(name)):
            if kept := [id for id in element.attrib.pop(name).split() if id in ids]:
                element.set(name, " ".join(map(str, kept)))
    for link in base.findall("{*}structLink/{*}smLink"):
        if not all(value in ids for key, value in link.items() if key.endswith(("from", "to"))):
            _remove(link)


# Files


def _take_file(base: Element, update: Element, file: Element, old: Element | None) -> None:
    group, sections = next(file.iterancestors("{*}fileGrp"), None), _sections(update)
    for name in _REFERENCES:
        for id in [id for id in file.get(name, "").split() if id in sections]:
            free = _free_id(base, id)
            _add_section(base, copy := etree.fromstring(etree.tostring(sections[id], with_tail=False)))
            copy.set("ID", free)
            for inner in [one for one in _sections(copy).values() if one is not copy]:
                inner.set("ID", _free_id(base, inner.attrib.pop("ID")))
            file.set(name, " ".join(free if one == id else one for one in file.get(name, "").split()))
    if old is not None:
        _parent(old).replace(old, file)
        return
    use = None if group is None else group.get("USE")
    groups = [one for one in base.iterfind("{*}fileSec//{*}fileGrp") if one.find("{*}fileGrp") is None]
    home = next((one for one in groups if one.get("USE") == use), None)
    if home is None:
        section = _child(base, "fileSec")
        home = etree.SubElement(
            section, str(section.tag).replace("fileSec", "fileGrp"), {"USE": use} if use else {}
        )
    home.append(file)


def _remove_file(base: Element, file: Element) -> None:
    id, group = file.get("ID"), _parent(file)
    _remove(file)
    if local_name(group) == "fileGrp" and group.find("*") is None:
        _remove(group)
    _remove_pointers([one for one in _pointers(base) if one.get("FILEID") == id])


def _remove_pointers(pointers: list[Element]) -> None:
    """With the divs that this leaves empty."""
    for pointer in pointers:
        div = next(pointer.iterancestors("{*}div"))
        while (above := _parent(pointer)) is not div and len(above) == 1 and not above.get("FILEID"):
            pointer = above
        _remove(pointer)
        if div.find("*") is None and local_name(parent := _parent(div)) == "div":
            _remove(div)
            _renumber(parent)


# Pages


def _take_maps(
    base: Element, update: Element, may_take: Callable[[str], bool], *, has_files: bool, is_held: bool
) -> list[str]:
    """Maps that cover every file say how all are ordered. Of a partial update, only whole contents count."""
    files, pointed = {file.get("ID") for file in _files(base)}, set(_pointed_to(update))
    is_whole = pointed and (is_held or set(_pointed_to(base)) <= pointed <= files)
    earlier, of_pages, taken = {_kind(one): one for one in _maps(base)}, _maps(base)[:1], []
    for new in map(deepcopy, _maps(update)):
        old = earlier.pop(_kind(new), None)
        if _kind(new) == "physical" or old in of_pages:
            is_due = is_whole
        elif old is None or not _has_parts(old):
            is_due = is_whole or _has_parts(new)
        else:  # the map of an update with some pages may show only the chapters that those are in
            is_due = _has_parts(new) and (is_whole or not has_files or _marks(old) <= _marks(new))
        if is_due and may_take(MAP + _kind(new)):
            _take_map(base, update, new, old)
            taken.append(MAP + _kind(new))
    return taken


def _take_map(base: Element, update: Element, new: Element, old: Element | None) -> None:
    """With the links from its divs, and the descriptions of its parts."""
    files, known = {file.get("ID") for file in _files(base)}, _sections(base)
    _remove_pointers([one for one in _pointers(new) if one.get("FILEID") not in files])
    if old is None:
        (base if update.find("{*}structSec") is None else _child(base, "structSec")).append(new)
    else:
        for old_top, new_top in zip(old.findall("{*}div"), new.findall("{*}div"), strict=False):
            new_top.attrib.update({key: value for key, value in old_top.items() if key in _REFERENCES})
        _parent(old).replace(old, new)
    named = {id for div in new.iter("{*}div") for id in description_ids(div)}
    for id, section in _of_parts(update).items():
        if id in named and id not in known:
            _add_section(base, section)
    divs = {div.get("ID") for div in new.iter("{*}div")} - {None}
    if links := [link for link in update.iterfind("{*}structLink/*") if _start(link) in {*divs, ""}]:
        home = _child(base, "structLink")
        stale = {*divs, *map(_start, links)}
        home[:] = [*(link for link in home.iterfind("*") if _start(link) not in stale), *links]


def _start(link: Element) -> str:
    """Empty for a group of links."""
    return next((value for key, value in link.items() if key.endswith("from")), "")


def _has_parts(struct_map: Element) -> bool:
    """Many a map has only the work itself, below its series."""
    inner = struct_map.iterfind(".//{*}div/{*}div")
    return any(
        is_part(div) or div.find("{*}fptr") is not None or _parent(div).findall("{*}div")[1:] for div in inner
    )


def _marks(struct_map: Element) -> set[str | None]:
    """What it covers: its files, or else its divs."""
    files = {one.get("FILEID") for one in _pointers(struct_map)}
    return files or {div.get("ID") or div.get("LABEL") for div in struct_map.iterfind(".//{*}div/{*}div")}


def _add_to_pages(base: Element, update: Element, id: str, gaps: Gaps) -> None:
    """A new file joins the page that it shares with a known file. Or else its page is a new one.

    That goes beside a known page that the update lists next to it, where its ORDER says, where it was
    before it was removed, or last.
    """
    if id in (divs := _divs(base)):  # its page has come with another new file
        return
    pointer = next(one for one in _pointers(update) if one.get("FILEID") == id)
    page = next(pointer.iterancestors("{*}div"))
    if not (maps := _maps(base)):
        base.append(_maps(update)[0])
        return
    previous, is_same_page = _gap_of(id, gaps, divs)

    def known(div: Element) -> Element | None:
        shared = (divs.get(one.get("FILEID", "")) for own in div.findall("{*}fptr") for one in own.iter("*"))
        named = (one for one in maps[0].iter("{*}div") if div.get("ID") and one.get("ID") == div.get("ID"))
        return next((one for one in (*shared, *named) if one is not None), None)

    copy = etree.fromstring(etree.tostring(page, with_tail=False))
    same = known(page)
    if (same := divs.get(previous or "") if same is None and is_same_page else same) is not None:
        same.insert(
            len(same.findall("{*}mptr") + same.findall("{*}fptr")), same.makeelement(copy[0].tag, FILEID=id)
        )
        return
    pages = [div for div in divs.values() if local_name(_parent(div)) == "div"]
    parent = _parent(pages[-1]) if pages else _child(maps[0], "div")
    before, after = (
        next(
            (one for one in map(known, page.itersiblings("{*}div", preceding=side)) if one is not None), None
        )
        for side in (True, False)
    )
    # An update that counts from 1 may be counting only its own pages.
    is_numbered = all((_order(one) or 0) > 1 for one in _parent(page).findall("{*}div"))
    if before is None and after is None and previous is not None and pages and not is_numbered:
        before, after = divs[previous] if divs.get(previous) in pages else None, pages[0]
    neighbour = before if before is not None else after
    parent = parent if neighbour is None else _parent(neighbour)
    orders = [div.get("ORDER") for div in parent.findall("{*}div")]
    _renumber(parent, keep=True)
    if neighbour is not None:
        parent.insert(parent.index(neighbour) + (neighbour is before), copy)
    elif is_numbered and copy.get("ORDER") in orders:
        parent.findall("{*}div")[orders.index(copy.get("ORDER"))].addprevious(copy)
    else:
        parent.append(copy)
    is_gap = neighbour is None and copy.get("ORDER") not in orders and _order(copy) is not None
    _renumber(parent, keep=is_gap, sort=is_gap)


def _gap_of(id: str, gaps: Gaps, present: Collection[str]) -> tuple[str | None, bool]:
    """The nearest file that came before a removed one and is still there. Empty if it was the first."""
    is_same_page = True
    for _ in gaps:
        if id not in gaps:
            break
        id, is_same_page = gaps[id][0], is_same_page and gaps[id][1]
        if not id or id in present:
            return id, is_same_page
    return None, False


def _renumber(parent: Element, *, keep: bool = False, sort: bool = True) -> None:
    """Puts the divs in the order of their ORDER, and unless `keep`, numbers them from 1."""
    divs = parent.findall("{*}div")
    if sort and all(_order(div) is not None for div in divs):
        parent.extend(divs := sorted(divs, key=lambda div: _order(div) or 0))
    if not keep and any(div.get("ORDER") for div in divs):
        for number, div in enumerate(divs, 1):
            div.set("ORDER", str(number))


def _order(div: Element) -> int | None:
    return int(order) if (order := div.get("ORDER", "").strip()).isdecimal() and len(order) < 19 else None


# Finding


def _own(mets: Element) -> list[Element]:
    """METS's own elements, and not those that it wraps."""
    return list(mets.iter(f"{{{etree.QName(mets).namespace}}}*"))


def _files(mets: Element) -> list[Element]:
    return mets.findall("{*}fileSec//{*}file")


def _maps(mets: Element) -> list[Element]:
    """The physical one first."""
    maps = [*mets.iterfind("{*}structMap"), *mets.iterfind("{*}structSec/{*}structMap")]
    return sorted(maps, key=lambda one: _kind(one) != "physical")


def _kind(struct_map: Element) -> str:
    return struct_map.get("TYPE", "").lower()


def _divs(mets: Element) -> dict[str, Element]:
    """Those of the first map, by the IDs of their files."""
    divs: dict[str, Element] = {}
    for pointer in (one for top in _maps(mets)[:1] for one in _pointers(top)):
        divs.setdefault(pointer.get("FILEID", ""), next(pointer.iterancestors("{*}div")))
    return divs


def _pages(mets: Element) -> dict[str, Element]:
    return {id: div for id, div in _divs(mets).items() if is_part(div)}


def _pointers(within: Element) -> Iterator[Element]:
    return (one for one in within.iter("{*}fptr", "{*}area") if one.get("FILEID"))


def _pointed_to(mets: Element) -> list[str]:
    return list(dict.fromkeys(one.get("FILEID", "") for top in _maps(mets) for one in _pointers(top)))


def _sections(within: Element) -> dict[str, Element]:
    return {id: one for one in _own(within) if local_name(one) in _SECTIONS and (id := one.get("ID"))}


def _references(element: Element) -> list[str]:
    return [id for name in _REFERENCES for id in element.get(name, "").split()]


def _free_id(mets: Element, id: str) -> str:
    taken = {element.get("ID") for element in _own(mets)}
    return id if id not in taken else next(f"{id}-{n}" for n in count(2) if f"{id}-{n}" not in taken)


def _child(parent: Element, name: str) -> Element:
    found = parent.find(f"{{*}}{name}")
    return (
        found if found is not None else etree.SubElement(parent, f"{{{etree.QName(parent).namespace}}}{name}")
    )


def _parent(element: Element) -> Element:
    return next(element.iterancestors())


def _remove(element: Element) -> None:
    _parent(element).remove(element)


def _rank(element: Element) -> int:
    """The order that the schema asks for. Comments come first."""
    if not isinstance(element.tag, str):
        return -1
    return _ORDER.index(name) if (name := local_name(element)) in _ORDER else len(_ORDER)
