"""The files that a METS 1 or METS 2 document names, in reading order."""

from collections.abc import Iterator

from haywain.metadata.text import one_line
from haywain.xml import Element, local_name
from nodes.content.checks import as_checksum


def href_of(element: Element) -> str:
    """Of an FLocat or mdRef. Some exports get the XLink namespace wrong."""
    found = (value for key, value in element.items() if key.endswith(("href", "LOCREF")))
    return next(found, "").strip()


def files_in_order(mets: Element) -> dict[Element, str | None]:
    """Each <file> with the label of its div: by the physical structMap, the other maps, then the rest."""
    named = _files_by_id(mets)
    ordered: dict[Element, str | None] = {}
    for div in (div for struct_map in _maps(mets) for div in _divs(struct_map)):
        for file in _files_of(div, named):
            ordered.setdefault(file, one_line(div.get("LABEL", "")) or None)
    return ordered | {file: None for file in mets.iterfind("{*}fileSec//{*}file") if file not in ordered}


def pages_of(mets: Element) -> dict[Element, int]:
    """The number of each file's page, from 1. A file of the whole work has none."""
    named, pages = _files_by_id(mets), dict[Element, int]()
    for struct_map in _maps(mets)[:1]:
        is_physical = struct_map.get("TYPE", "").lower() == "physical"
        divs = [div for div in _divs(struct_map) if _is_page(div, is_physical)]
        for number, div in enumerate(divs, 1):
            for file in (file for part in div.iter("{*}div") for file in _files_of(part, named)):
                pages.setdefault(file, number)
    return pages


def uses_of(file: Element) -> Iterator[str]:
    """Its own USE, then those of the groups around it."""
    elements = (file, *file.iterancestors("{*}file", "{*}fileGrp"))
    return filter(None, (one_line(element.get("USE", "")) for element in elements))


def _files_by_id(mets: Element) -> dict[str | None, list[Element]]:
    """Pointers should name files, but some name their groups."""
    groups = {
        group.get("ID"): group.findall(".//{*}file") for group in mets.iterfind("{*}fileSec//{*}fileGrp")
    }
    return groups | {file.get("ID"): [file] for file in mets.iterfind("{*}fileSec//{*}file")}


def _maps(mets: Element) -> list[Element]:
    maps = [*mets.iterfind("{*}structMap"), *mets.iterfind("{*}structSec/{*}structMap")]
    return sorted(maps, key=lambda each: each.get("TYPE", "").lower() != "physical")


def _divs(parent: Element) -> Iterator[Element]:
    """All below it, in reading order."""
    children = parent.findall("{*}div")
    if all(child.get("ORDER", "").strip().isdecimal() for child in children):
        children.sort(key=lambda child: child.get("ORDER", "").strip().zfill(20))
    for child in children:
        yield child
        yield from _divs(child)


def _files_of(div: Element, named: dict[str | None, list[Element]]) -> Iterator[Element]:
    for element in (element for pointer in div.iterfind("{*}fptr") for element in pointer.iter("*")):
        for id in element.get("FILEID", "").split():
            yield from named.get(id, ())


def _is_page(div: Element, is_physical: bool) -> bool:
    """Called a page, or else an innermost div of a physical map that is not a file of a folder listing."""
    kinds = [each.get("TYPE", "").lower() for each in (div, *div.iterancestors("{*}div"))]
    if "page" in kinds:
        return "page" not in kinds[1:]
    is_ordered = bool(div.get("ORDER")) or (is_physical and kinds[0] not in ("item", "directory", "file"))
    return is_ordered and div.find("{*}div") is None and div.find("{*}fptr") is not None


class Fixity:
    """What a document states of its files: on each <file>, or else in PREMIS, as Archivematica does."""

    def __init__(self, mets: Element) -> None:
        self._premis: dict[str | None, Element] = {}
        for found in mets.iter("{*}objectCharacteristics"):
            section = next(found.iterancestors("{*}techMD", "{*}md"), None)
            if section is not None and _is_current(section):
                for owner in (section, *section.iterancestors("{*}amdSec", "{*}mdGrp")):
                    # A section that describes several files says nothing sure of any one.
                    self._premis[owner.get("ID")] = mets if owner.get("ID") in self._premis else found

    def of(self, file: Element) -> tuple[str, str | None]:
        """The size as written, and the checksum as ALGORITHM:HEX."""
        size, value, kind = (file.get(name, "").strip() for name in ("SIZE", "CHECKSUM", "CHECKSUMTYPE"))
        for id in (file.get("ADMID") or file.get("MDID") or "").split():
            if (premis := self._premis.get(id)) is not None:
                size = size or premis.findtext("{*}size", "").strip()
                if not value:
                    value = premis.findtext("{*}fixity/{*}messageDigest", "").strip()
                    kind = premis.findtext("{*}fixity/{*}messageDigestAlgorithm", "").strip()
        return size, as_checksum(value, kind)


def _is_current(section: Element) -> bool:
    uses = (element.get("USE") for element in (section, *section.iterancestors()))
    is_technical = local_name(section) == "techMD" or next(filter(None, uses), "").upper() == "TECHNICAL"
    return is_technical and section.get("STATUS", "").lower() != "superseded"


def pages_by_id(mets: Element) -> dict[str, int | None]:
    """Of every file, in order."""
    pages = pages_of(mets)
    return {file.get("ID", ""): pages.get(file) for file in files_in_order(mets)}
