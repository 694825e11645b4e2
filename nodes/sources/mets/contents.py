"""The files that a METS 1 or METS 2 document names, in reading order."""

from collections.abc import Iterator

from haywain.metadata.text import one_line
from haywain.xml import Element, local_name

_BY_LENGTH = {32: "md5", 40: "sha1", 64: "sha256", 96: "sha384", 128: "sha512"}


def href_of(element: Element) -> str:
    """Of an FLocat or mdRef. Some exports get the XLink namespace wrong."""
    found = (value for key, value in element.items() if key.endswith(("href", "LOCREF")))
    return next(found, "").strip()


def files_in_order(mets: Element) -> dict[Element, str | None]:
    """Each <file> with the label of its div: by the physical structMap, the other maps, then the rest."""
    files = list(mets.iterfind("{*}fileSec//{*}file"))
    # Pointers should name files, but some name their groups.
    named = {
        group.get("ID"): group.findall(".//{*}file") for group in mets.iterfind("{*}fileSec//{*}fileGrp")
    }
    named |= {file.get("ID"): [file] for file in files}
    maps = [*mets.iterfind("{*}structMap"), *mets.iterfind("{*}structSec/{*}structMap")]
    ordered: dict[Element, str | None] = {}
    for struct_map in sorted(maps, key=lambda each: each.get("TYPE", "").lower() != "physical"):
        for id, label in _pointers(struct_map):
            for file in named.get(id, ()):
                ordered.setdefault(file, label)
    return ordered | {file: None for file in files if file not in ordered}


def pages_of(mets: Element) -> dict[Element, int]:
    """The place of each file's page in the physical structMap, from 1."""
    files = {file.get("ID"): file for file in mets.iterfind("{*}fileSec//{*}file")}
    maps = (*mets.iterfind("{*}structMap"), *mets.iterfind("{*}structSec/{*}structMap"))
    physical = next((one for one in maps if one.get("TYPE", "").lower() == "physical"), None)
    pages: dict[Element, int] = {}
    for number, page in enumerate(_pages(physical) if physical is not None else (), 1):
        for pointer in page.iter("{*}fptr", "{*}area"):
            if (file := files.get(pointer.get("FILEID"))) is not None:
                pages.setdefault(file, number)
    return pages


def _pages(div: Element) -> Iterator[Element]:
    for child in _divs_in(div):
        yield from _pages(child) if child.find("{*}div") is not None else [child]


def _divs_in(div: Element) -> list[Element]:
    children = div.findall("{*}div")
    if all(child.get("ORDER", "").strip().isdecimal() for child in children):
        children.sort(key=lambda child: child.get("ORDER", "").strip().zfill(20))
    return children


def _pointers(div: Element) -> Iterator[tuple[str, str | None]]:
    label = one_line(div.get("LABEL", "")) or None
    for pointer in div.iterfind("{*}fptr"):
        for element in pointer.iter("*"):
            yield from ((id, label) for id in element.get("FILEID", "").split())
    for child in _divs_in(div):
        yield from _pointers(child)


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
        algorithm = kind.lower().replace("sha3-", "sha3_").replace("-", "").replace(" ", "")
        algorithm = algorithm or _BY_LENGTH.get(len(value), "unknown")
        return size, f"{algorithm}:{value.lower()}" if value else None


def _is_current(section: Element) -> bool:
    uses = (element.get("USE") for element in (section, *section.iterancestors()))
    is_technical = local_name(section) == "techMD" or next(filter(None, uses), "").upper() == "TECHNICAL"
    return is_technical and section.get("STATUS", "").lower() != "superseded"
