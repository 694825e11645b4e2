"""Cuts a file into MARC records, whichever form it has."""

import re
from collections.abc import Iterator

from nodes.extract.documents import BLOCK, Document, NoRecords
from nodes.sources.marc.binary import binary_records, is_binary
from nodes.sources.marc.keys import Part
from nodes.sources.marc.marcxml import xml_records


def parts_of(document: Document, id: str = "001", encoding: str | None = None) -> Iterator[Part]:
    with document.open() as file:
        start = file.read(BLOCK // 8)
        file.seek(0)
        is_xml = start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")
        if is_xml:
            yield from xml_records(document, file, id)
        elif start.startswith(b"PK\x03\x04"):
            raise NoRecords("is a zip file; unpack it, and name the file or folder that it holds")
        elif is_binary(start) or start[:5].isdigit():
            yield from binary_records(document, file, id, encoding)
        elif start.strip():
            begins = " ".join(re.findall("[!-~]+", start[:60].decode("latin-1")))
            raise NoRecords(
                f'is neither ISO 2709 nor MARCXML: it begins "{begins}"; export it as one of these'
            )
