"""The streams of an object that hold the metadata of its METS document."""

from pathlib import PurePosixPath
from urllib.parse import unquote

from haywain.xml import Element
from nodes.extract.locations import as_path
from nodes.load.repository.content import Names
from nodes.load.repository.parts import part_of
from nodes.load.repository.stream import Stream
from nodes.sources.mets.contents import files_in_order, href_of
from nodes.sources.mets.mapping import MADE_FOR_EVERY_OBJECT
from nodes.sources.mets.merge import formats_in


def referenced_files(mets: Element, streams: list[Stream]) -> dict[Element, Stream]:
    """By mdRef. Where a target keeps no file names, the ID of the section tells."""
    documents = [one.name for one in streams if not one.is_file]
    content = {Names(documents).take(file.get("ID", "")) for file in files_in_order(mets)}
    files = {one.name: one for one in streams if one.is_file and one.name not in content}
    by_filename = {one.filename.casefold(): one for one in files.values() if one.filename}
    found = {}
    for reference in mets.iter("{*}mdRef"):
        filename = PurePosixPath(as_path(unquote(href_of(reference)))).name.casefold()
        named = files.get(Names(documents).take(next(reference.iterancestors()).get("ID", "")))
        if named and (named.filename or filename).casefold() == filename:
            found[reference] = named
        elif filename in by_filename:
            found[reference] = by_filename[filename]
    return found


def metadata_parts(mets: Element, streams: list[Stream]) -> set[str]:
    """One for each format, and the files of its mdRefs."""
    formats = {Names().take(one) for one in formats_in(mets) if one.upper() not in MADE_FOR_EVERY_OBJECT}
    documents = (one for one in streams if not one.is_file and one.name in formats)
    return set(map(part_of, [*documents, *referenced_files(mets, streams).values()]))
