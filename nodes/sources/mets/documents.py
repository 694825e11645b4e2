"""METS documents, each with its command, from a file of their own or from a batch file."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Literal

from lxml import etree

from haywain import xml
from haywain.errors import Unreadable
from haywain.metadata.mets import ROOTS
from nodes.extract.files import read_file
from nodes.sources.mets.contents import href_of

# A command is known by its type, since no two share one.
Command = Literal["normal", "replyWithPid", "pidInOBJID", "all", "meta", "pco"]
ADDS: tuple[Command, ...] = ("normal", "replyWithPid", "pidInOBJID")
UPDATES: tuple[Command, ...] = ("all", "meta", "pco")

_VERBS = {"a": ADDS, "add": ADDS, "u": UPDATES, "update": UPDATES}
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'
_CONTROL = re.compile(r"\s*<ingestControl\b", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*["']([^"']*)""")


class NotMets(Unreadable):
    """XML of some other kind."""


@dataclass
class MetsDocument:
    root: xml.Element  # of a part of a batch file, it is good until the next part is read
    command: Command
    raw: bytes
    repairs: list[str] = field(default_factory=list)

    @property
    def objid(self) -> str:
        return self.root.get("OBJID", "").strip()

    @cached_property
    def digest(self) -> str:
        """The same in any encoding, with any line ends, and within a batch file or outside it."""
        command = "normal" if self.command == "replyWithPid" else self.command
        return sha256(command.encode() + xml.to_bytes(self.root)).hexdigest()[:16]

    @property
    def correction_key(self) -> str | None:
        """What a corrected copy shares with it. OBJID alone is not unique, so one without files has none."""
        if not (hrefs := sorted(map(href_of, self.root.iter("{*}FLocat")))):
            return None
        return sha256(repr([self.objid, self.command, hrefs]).encode()).hexdigest()[:16]


def documents_in(path: Path) -> Iterator[MetsDocument]:
    """Raises Unreadable, perhaps after some: a batch file is read as a stream."""
    if _is_batch(path):
        elements = xml.stream(path)
        yield from _parts(next(elements), elements)
    else:
        yield from documents_of(read_file(path))


def documents_of(data: bytes, charset: str | None = None) -> Iterator[MetsDocument]:
    parsed = xml.read(data, charset)
    if parsed.root.tag == "batch":
        yield from _parts(parsed.root, parsed.root.iterchildren("*"))
    else:
        # The transport's charset will not be at hand for a replay.
        yield _single(parsed, xml.to_bytes(parsed.root) if charset else data, "normal")


def document_at(path: Path, default: Command) -> MetsDocument:
    """A file that must hold one document."""
    parsed = xml.read(data := read_file(path))
    if parsed.root.tag == "batch":
        raise Unreadable("is a batch file, which belongs in the folder for those (work, unless renamed)")
    return _single(parsed, data, default)


def _is_batch(path: Path) -> bool:
    with suppress(Unreadable, OSError):  # reading it whole will repair the fault, or name it
        return path.is_file() and xml.local_name(next(xml.stream(path))) == "batch"
    return False


def _single(parsed: xml.Document, raw: bytes, default: Command) -> MetsDocument:
    root = parsed.root
    if root.tag not in ROOTS:
        raise NotMets(f"is not a METS document: its root is <{root.tag!s}>, not <mets> in METS's namespace")
    comments = (*root.itersiblings(etree.Comment, preceding=True), *root.iterchildren(etree.Comment))
    control = next((comment.text for comment in comments if _CONTROL.match(comment.text or "")), None)
    command = _command(_ATTRIBUTE.findall(control)) if control else default
    return MetsDocument(root, command, raw, parsed.repairs_in(root))


def _parts(batch: xml.Element, children: Iterable[xml.Element]) -> Iterator[MetsDocument]:
    command: Command = "all" if batch.get("batchIsUpdates", "").lower() == "true" else "normal"
    is_settled = False
    for child in children:
        name = xml.local_name(child)
        if child.tag in ROOTS:
            is_settled = True
            verb = "A" if command in ADDS else "U"
            head = f'{_DECLARATION}\n<!--<ingestControl command="{verb}" type="{command}"/>-->\n'
            yield MetsDocument(child, command, head.encode() + xml.to_bytes(child) + b"\n")
        elif name.lower() == "ingestcontrol":
            if is_settled or child.find("*") is not None:
                raise Unreadable(
                    f"may have one empty <ingestControl/>, ahead of its documents {_line(child)}"
                )
            command, is_settled = _command(child.items()), True
        elif name != "batchDescription":
            raise Unreadable(f"holds <{child.tag!s}>, which is not <mets> in METS's namespace {_line(child)}")


def _command(attributes: Iterable[tuple[str, str]]) -> Command:
    given = {key.lower(): value.strip() for key, value in attributes}
    verb, kind = given.get("command", ""), given.get("type", "")
    for command in _VERBS.get(verb.lower(), ()):
        if kind.lower() in (command.lower(), ""):
            return command
    raise Unreadable(
        f"has the unknown command '{verb}' of type '{kind}'; "
        f"there are A ({', '.join(ADDS)}) and U ({', '.join(UPDATES)})"
    )


def _line(element: xml.Element) -> str:
    return f"(line {element.sourceline})"
