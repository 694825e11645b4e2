"""What the FOXML of a stored object says of it, and of who wrote each datastream."""

from lxml import etree
from msgspec.structs import replace

from haywain import xml
from nodes.load.repository import foxml, rdf
from nodes.load.repository.foxml import FOXML, REMOVED_ALIAS, VERSION_ALIAS, WITHDRAWN_ALIAS
from nodes.load.repository.model import Object
from nodes.load.repository.stream import Stream

_NOT_STREAMS = ("AUDIT", "RELS-EXT", "RELS-INT")


class Datastream:
    def __init__(self, element: xml.Element) -> None:
        self.name, self.group = element.get("ID", ""), element.get("CONTROL_GROUP", "")
        self.state, self.keeps_versions = element.get("STATE", "A"), element.get("VERSIONABLE") != "false"
        self.versions = sorted(element.findall(f"{{{FOXML}}}datastreamVersion"), key=_created)
        self.is_hidden = (state := _alias(self.versions[-1], WITHDRAWN_ALIAS)) is not None
        self.is_removed = _alias(self.versions[-1], REMOVED_ALIAS) is not None
        self.is_deleted = self.state == "D"  # as Fedora has it, whatever it was before a notice
        if state:
            self.state = state

    @property
    def is_served(self) -> bool:
        """Whether it has content that a withdrawal must hide. The object's own policy stays in force."""
        return not (self.is_hidden or self.is_removed or self.name in (*_NOT_STREAMS, "POLICY"))

    def stream(self, notes: dict[str, Stream], described: str) -> Stream | None:
        """`described` is when RELS-EXT, which has the `notes`, was written."""
        versions = self._since_removal()
        if not versions:
            return None
        newest, ours = versions[-1], _our_version(versions)
        stamp = _alias(ours, VERSION_ALIAS) if ours is not None else None
        if ours is None or not stamp:
            return None if self.state == "D" else self._as_stored(newest, None)
        # Release 0.1.0 removed a file by its state alone, and then wrote RELS-EXT.
        was_named = self.name in notes if notes else _created(newest) > described
        if self.state == "D" and not was_named:
            return None
        edited = self.state != "A" or _content(newest) != _content(ours)
        stream = self._as_stored(ours if edited else newest, stamp)
        if (note := notes.get(self.name)) and note.content_version == stamp:
            digest = None if self.group == "X" else note.sha512 or stream.sha512
            stream = replace(note, stored=stream.stored, sha512=digest)
        return replace(stream, edited=edited, replacement=self._as_stored(newest, None) if edited else None)

    def link(self, when: str | None) -> dict[str, str]:
        """The parameters that give an external or redirect datastream the location that it had then."""
        version = next((one for one in self.versions if _created(one) == when), self.versions[-1])
        location, digest = (
            version.find(f"{{{FOXML}}}{name}") for name in ("contentLocation", "contentDigest")
        )
        return {
            "dsLocation": location.get("REF", "") if location is not None else "",
            "checksumType": digest.get("TYPE", "") if digest is not None else "DISABLED",
        }

    def _since_removal(self) -> list[xml.Element]:
        versions: list[xml.Element] = []
        for version in self.versions:
            if _alias(version, REMOVED_ALIAS) is not None:
                versions = []
            elif _alias(version, WITHDRAWN_ALIAS) is None:
                versions.append(version)
        return versions

    def _as_stored(self, version: xml.Element, stamp: str | None) -> Stream:
        stream = Stream(name=self.name, content_version=stamp, stored=_created(version))
        stream.media_type, stream.label = version.get("MIMETYPE", ""), version.get("LABEL")
        if self.group == "M" and (digest := _digest(version)):  # inline XML is written anew each time
            algorithm, _, value = digest.partition(":")
            stream.sha512, stream.checksum = (value, None) if algorithm == "sha512" else (None, digest)
        return stream


def datastreams(root: xml.Element) -> dict[str, Datastream]:
    return {one.name: one for one in map(Datastream, root.findall(f"{{{FOXML}}}datastream"))}


def read(root: xml.Element, rels_ext: xml.Element | None) -> Object:
    properties = {one.get("NAME"): one.get("VALUE", "") for one in root.iter(f"{{{FOXML}}}property")}
    name, state = (properties.get(rdf.MODEL + key, "") for key in ("label", "state"))
    found, stored = foxml.statements(rels_ext), datastreams(root)
    subject, notes = rdf.read(root.get("PID", ""), name, state, found), rdf.stream_notes(found)
    described = _created(stored["RELS-EXT"].versions[-1]) if "RELS-EXT" in stored else ""
    for datastream in stored.values():
        if datastream.name not in _NOT_STREAMS and (stream := datastream.stream(notes, described)):
            stream.edited |= datastream.is_hidden and subject.state != "withdrawn"
            subject.streams.append(stream)
    purged = (note for name, note in notes.items() if name not in stored)
    subject.streams += [replace(note, edited=True, replacement=Stream(name=note.name)) for note in purged]
    if rdf.file_statements(notes.values()) and _were_places_edited(stored.get("RELS-INT")):
        subject.edited.append(rdf.PLACES)
    return subject


def _were_places_edited(rels_int: Datastream | None) -> bool:
    if rels_int is None:
        return True
    ours, now = map(foxml.file_statements, (_our_version(rels_int.versions), rels_int.versions[-1]))
    return not {one for one in ours if one[1] in (rdf.ROLE, rdf.PAGE)} <= now


def _our_version(versions: list[xml.Element]) -> xml.Element | None:
    """The last that we wrote. A client that writes a later one may drop its alias or copy it."""
    ours = None
    for previous, version in zip([None, *versions], versions, strict=False):
        is_copy = previous is not None and previous.get("ALT_IDS") == version.get("ALT_IDS")
        if _alias(version, VERSION_ALIAS) is not None and not is_copy:
            ours = version
    return ours


def _alias(version: xml.Element, start: str) -> str | None:
    aliases = version.get("ALT_IDS", "").split()
    return next((alias.removeprefix(start) for alias in aliases if alias.startswith(start)), None)


def _created(version: xml.Element) -> str:
    """With three digits of the second's fraction, so that times sort as text."""
    seconds, _, fraction = version.get("CREATED", "").removesuffix("Z").partition(".")
    return f"{seconds}.{fraction:0<3}Z"


def _digest(version: xml.Element) -> str | None:
    digest = version.find(f"{{{FOXML}}}contentDigest")
    if digest is None or digest.get("TYPE") == "DISABLED":
        return None
    return f"{digest.get('TYPE', '').replace('-', '')}:{digest.get('DIGEST')}".lower()


def _content(version: xml.Element) -> bytes | str:
    """A value that two versions share only if they have the same content."""
    if (inline := version.find(f"{{{FOXML}}}xmlContent/*")) is not None:
        return etree.tostring(inline, method="c14n")
    return _digest(version) or _created(version)
