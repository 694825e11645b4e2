"""Merges an update into an object's METS document, so that it goes on describing what the object holds."""

from collections.abc import Collection, Iterator
from itertools import count

from lxml import etree

from haywain.metadata.mets import main_description
from haywain.xml import Element, local_name

_REFERENCES = ("ADMID", "DMDID", "MDID")
_SECTIONS = ("dmdSec", "amdSec", "techMD", "rightsMD", "sourceMD", "digiprovMD", "md", "mdGrp")
_ORDER = ("metsHdr", "dmdSec", "amdSec", "mdSec", "fileSec", "structMap", "structSec", "structLink")


def removals(mets: Element) -> list[str]:
    """The IDs of the files that an update asks to have removed."""
    return [file.get("ID", "") for file in _files(mets) if file.get("USE", "").strip().lower() == "remove"]


def merge(
    base: Element, update: Element, files: Collection[str], gone: Collection[str], describes: bool
) -> None:
    """Gives `base` these files of the update, and with `describes` its metadata. Both are changed."""
    theirs, ours = (f"{{{etree.QName(root).namespace}}}" for root in (update, base))
    for element in list(update.iter(f"{theirs}*")):
        element.tag = ours + local_name(element)
    if describes:
        _take_metadata(base, update)
    before = {file.get("ID", ""): file for file in _files(base)}
    outdated = {id for name in (*files, *gone) if name in before for id in _references(before[name])}
    for id in before.keys() & set(gone):
        _remove_file(base, before.pop(id))
    for file in [file for file in _files(update) if file.get("ID") in files]:
        _take_file(base, update, file, before.get(file.get("ID", "")))
    if not _take_maps(base, update):
        for id in [id for id in _pointed_to(update) if id in files and id not in before]:
            _add_to_pages(base, update, id)
    _drop_unused(base, outdated)
    base[:] = sorted(base, key=_rank)


# Metadata


def _take_metadata(base: Element, update: Element) -> None:
    """The work's description keeps its ID, by which the structMap names it. Others are matched by ID."""
    old, new = _description(base), _description(update)
    if old is not None and new is not None:
        old[:] = new[:]
        _remove(new)
    if new is not None and update.get("LABEL"):
        base.set("LABEL", update.get("LABEL", ""))
    of_files = {id for mets in (base, update) for file in _files(mets) for id in _references(file)}
    known = _sections(base)
    for section in update.xpath(
        "*[local-name() = 'dmdSec' or local-name() = 'amdSec'] | */*[local-name() = 'md']"
    ):
        namesake = known.get(section.get("ID", ""))
        if of_files.intersection(_sections(section)) or (namesake is not None and namesake is old):
            continue
        if namesake is not None:
            _parent(namesake).replace(namesake, section)
        else:
            _add_section(base, section)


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
    for pointer in [one for one in _pointers(base) if one.get("FILEID") == id]:
        div = next(pointer.iterancestors("{*}div"))
        while (above := _parent(pointer)) is not div and len(above) == 1 and not above.get("FILEID"):
            pointer = above
        _remove(pointer)
        if div.find("*") is None and local_name(parent := _parent(div)) == "div":
            _remove(div)
            _renumber(parent)


# Pages


def _take_maps(base: Element, update: Element) -> bool:
    """Maps that cover every file say how all are ordered. Those of a partial update do not."""
    files, pointed = {file.get("ID") for file in _files(base)}, set(_pointed_to(update))
    if not pointed or not set(_pointed_to(base)) <= pointed <= files:
        return False
    earlier = {one.get("TYPE", "").lower(): one for one in _maps(base)}
    for new in _maps(update):
        if (old := earlier.pop(new.get("TYPE", "").lower(), None)) is None:
            (_child(base, "structSec") if local_name(_parent(new)) == "structSec" else base).append(new)
            continue
        for old_top, new_top in zip(old.findall("{*}div"), new.findall("{*}div"), strict=False):
            new_top.attrib.update(
                {**new_top.attrib, **{k: v for k, v in old_top.items() if k in _REFERENCES}}
            )
        _parent(old).replace(old, new)
    if (links := update.find("{*}structLink")) is not None:
        _child(base, "structLink")[:] = links[:]
    return True


def _add_to_pages(base: Element, update: Element, id: str) -> None:
    """A new file joins the page that it shares with a known file. Or else its page is a new one.

    That goes beside a known page that the update lists next to it, or in a gap of ORDER, or last.
    """
    if id in _pointed_to(base):  # its page has come with another new file
        return
    pointer = next(one for one in _pointers(update) if one.get("FILEID") == id)
    page = next(pointer.iterancestors("{*}div"))
    if not (maps := _maps(base)):
        base.append(_maps(update)[0])
        return
    divs = {
        one.get("FILEID"): next(one.iterancestors("{*}div")) for one in reversed(list(_pointers(maps[0])))
    }

    def known(div: Element) -> Element | None:
        shared = (divs.get(one.get("FILEID")) for own in div.findall("{*}fptr") for one in own.iter("*"))
        named = (one for one in maps[0].iter("{*}div") if div.get("ID") and one.get("ID") == div.get("ID"))
        return next((one for one in (*shared, *named) if one is not None), None)

    copy = etree.fromstring(etree.tostring(page, with_tail=False))
    if (same := known(page)) is not None:
        same.insert(
            len(same.findall("{*}mptr") + same.findall("{*}fptr")), same.makeelement(copy[0].tag, FILEID=id)
        )
        return
    pages = [div for div in divs.values() if local_name(_parent(div)) == "div"]
    parent = _parent(pages[0]) if pages else _child(maps[0], "div")
    before, after = (
        next(
            (one for one in map(known, page.itersiblings("{*}div", preceding=side)) if one is not None), None
        )
        for side in (True, False)
    )
    neighbour = before if before is not None else after
    parent = parent if neighbour is None else _parent(neighbour)
    orders = [div.get("ORDER") for div in parent.findall("{*}div")]
    _renumber(parent, keep=True)
    if neighbour is not None:
        parent.insert(parent.index(neighbour) + (neighbour is before), copy)
    else:
        parent.append(copy)
    is_gap = neighbour is None and copy.get("ORDER") not in orders and _order(copy) is not None
    _renumber(parent, keep=is_gap, sort=is_gap)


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
    return sorted(maps, key=lambda one: one.get("TYPE", "").lower() != "physical")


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
