"""An object as FOXML, the document in which Fedora 3 takes and keeps it."""

from collections.abc import Iterator, Sequence
from hashlib import sha256

from lxml import etree
from lxml.builder import ElementMaker

from haywain import xml
from nodes.load.repository import rdf
from nodes.load.repository.model import Object
from nodes.load.repository.stream import Stream

FOXML = "info:fedora/fedora-system:def/foxml#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
VERSION_ALIAS = "urn:haywain:stamp:"  # then the content version; marks a datastream version as ours
WITHDRAWN_ALIAS = "urn:haywain:withdrawn:"  # then the earlier state; marks a notice that hides the content
REMOVED_ALIAS = "urn:haywain:removed"  # marks the notice in place of a file that the object no longer has
THEIRS_ALIAS = "urn:haywain:theirs"  # marks another program's content, which we have only brought back
INFO = "info:fedora/"
RDF_XML = "application/rdf+xml"

_make = ElementMaker(namespace=FOXML, nsmap={"foxml": FOXML})
_PREFIXES = {"rdf": RDF, "fedora": rdf.RELATIONS, "fedora-model": rdf.MODEL, "haywain": rdf.OWN}
_PREFIXES["islandora"] = rdf.ISLANDORA


def label(text: str) -> str:
    """Fedora takes 255 UTF-16 units."""
    return text.encode("utf-16-le")[:510].decode("utf-16-le", "ignore").strip()


def stream_label(stream: Stream) -> str:
    return label(stream.label or stream.filename or stream.name)


def record_marker(source: str, record: str) -> str:
    """The first of an object's owners, since that is a field which Fedora searches quickly."""
    return f"haywain-{sha256(f'{source}{chr(0)}{record}'.encode()).hexdigest()[:16]}"


def write(subject: Object, uploads: dict[str, str], owner: str) -> bytes:
    """Streams that are not among the `uploads` go inline."""
    if subject.source and subject.record:
        owner = f"{record_marker(subject.source, subject.record)},{owner}".rstrip(",")[:64]
    properties = {"state": rdf.STATES[subject.state], "label": label(subject.label), "ownerId": owner}
    listed = (_make.property(NAME=rdf.MODEL + name, VALUE=value) for name, value in properties.items())
    root = _make.digitalObject(_make.objectProperties(*listed), VERSION="1.1", PID=subject.pid)
    for name, content in (("RELS-EXT", relations(subject)), ("RELS-INT", file_relations(subject))):
        if len(content):
            root.append(_datastream(Stream(name=name, media_type=RDF_XML), "X", _make.xmlContent(content)))
    for stream in subject.streams:
        if location := uploads.get(stream.name):
            digest = _make.contentDigest(TYPE="SHA-512", DIGEST=stream.sha512 or "")
            root.append(_datastream(stream, "M", digest, _make.contentLocation(TYPE="URL", REF=location)))
        else:
            root.append(_datastream(stream, "X", _make.xmlContent(xml.parse(stream.content or b""))))
    return xml.to_bytes(root)


def _datastream(stream: Stream, group: str, *content: xml.Element) -> xml.Element:
    version = _make.datastreamVersion(
        *content,
        ID=f"{stream.name}.0",
        LABEL=stream_label(stream),
        MIMETYPE=stream.media_type,
        ALT_IDS=VERSION_ALIAS + (stream.content_version or ""),
    )
    return _make.datastream(version, ID=stream.name, STATE="A", CONTROL_GROUP=group, VERSIONABLE="true")


def relations(subject: Object, earlier: xml.Element | None = None) -> xml.Element:
    """RELS-EXT, with what others have put into the `earlier` one."""
    root = etree.Element(f"{{{RDF}}}RDF", nsmap=_PREFIXES)
    description = _description(root, subject.pid)
    notes = (rdf.stream_note(stream) for stream in subject.streams if stream.content_version)
    for statement in (*rdf.statements(subject), *notes):
        _state(description, *statement)
    replaced = rdf.replaced(statements(earlier)) | {one[:2] for one in rdf.statements(subject)}
    description.extend(one for key, one in _elements(earlier) if (key, _value(one)) not in replaced)
    return root


def file_relations(
    subject: Object, earlier: xml.Element | None = None, former: Sequence[Stream] = ()
) -> xml.Element:
    """RELS-INT: each file's role and page, with what others have put into the `earlier` one."""
    root = etree.Element(f"{{{RDF}}}RDF", nsmap=_PREFIXES)
    descriptions: dict[str, xml.Element] = {}

    def about(name: str) -> xml.Element:
        if name not in descriptions:
            descriptions[name] = _description(root, f"{subject.pid}/{name}")
        return descriptions[name]

    ours = rdf.file_statements(subject.streams)
    for name, predicate, value in sorted(ours):
        _state(about(name), predicate, value, "text")
    replaced = ours | rdf.in_place_of(rdf.file_statements(former), file_statements(earlier))
    for predicate, element in _elements(earlier):
        if (name := _file_of(element), predicate, _value(element)) not in replaced:
            about(name).append(element)
    return root


def file_statements(rels_int: xml.Element | None) -> set[tuple[str, str, str]]:
    return {(_file_of(element), key, _value(element)) for key, element in _elements(rels_int)}


def statements(rels_ext: xml.Element | None) -> list[tuple[str, str]]:
    return [(predicate, _value(element)) for predicate, element in _elements(rels_ext)]


def _description(root: xml.Element, about: str) -> xml.Element:
    return etree.SubElement(root, f"{{{RDF}}}Description", {f"{{{RDF}}}about": INFO + about})


def _state(description: xml.Element, predicate: str, value: str, kind: rdf.Kind) -> None:
    namespace, _, name = predicate.rpartition("#")
    element = etree.SubElement(description, f"{{{namespace}#}}{name}")
    if kind == "text":
        element.text = value
    else:
        element.set(f"{{{RDF}}}resource", INFO + value)


def _elements(document: xml.Element | None) -> Iterator[tuple[str, xml.Element]]:
    for element in document.findall(f".//{{{RDF}}}Description/*") if document is not None else ():
        yield str(element.tag)[1:].replace("}", ""), element


def _value(element: xml.Element) -> str:
    return element.get(f"{{{RDF}}}resource", "").removeprefix(INFO) or element.text or ""


def _file_of(element: xml.Element) -> str:
    return next(element.iterancestors()).get(f"{{{RDF}}}about", "").rpartition("/")[2]
