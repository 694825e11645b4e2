"""What can be made out of a METS file or batch file, even of a malformed one."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from lxml import etree

from haywain import xml, xml_repair
from nodes.sources.mets.contents import href_of

_METS_START = re.compile(rb"<([\w.-]+:)?(mets|batch)[\s>]")


@dataclass
class Outline:
    objid: str = ""
    title: str = ""  # only its letters and digits
    ids: list[str] = field(default_factory=list)  # of its files
    locations: list[str] = field(default_factory=list)  # the first of each file
    others: list[str] = field(default_factory=list)  # further copies, and metadata files


def outlines(path: Path) -> list[Outline]:
    """One for each document."""
    found: list[Outline] = []
    depth, is_first = 0, False
    if not path.is_file():
        return found
    # lxml takes the file's name for a URL, and refuses one that is not UTF-8 unless it is bytes.
    with suppress(OSError, etree.XMLSyntaxError), open(os.fsencode(path), "rb") as file:  # noqa: PTH123
        file.seek(xml_repair.leading_space(file.read(4096)))
        for event, element in etree.iterparse(file, ("start", "end"), recover=True, **xml.SAFE):
            name = re.split("[}:]", str(element.tag))[-1]
            if name == "mets":
                if (depth := depth + (1 if event == "start" else -1)) == 1 and event == "start":
                    found.append(Outline(element.get("OBJID", "").strip(), _words(element.get("LABEL"))))
            elif not found:
                continue
            elif event == "end":
                if name == "title" and not found[-1].title:
                    found[-1].title = _words(element.text)
            elif name == "file":
                found[-1].ids.append(element.get("ID", ""))
                is_first = True
            elif name in ("FLocat", "mdRef"):
                (found[-1].locations if is_first else found[-1].others).append(href_of(element))
                is_first = False
            if event == "end":
                element.clear()
    return found


def looks_like_mets(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return bool(_METS_START.search(file.read(16_384).replace(b"\0", b"")))  # UTF-16 too
    return False


def _words(text: str | None) -> str:
    return re.sub(r"\W", "", text or "").casefold()
