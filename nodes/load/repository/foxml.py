"""An object as FOXML, the document in which Fedora 3 takes and keeps it."""

from collections.abc import Iterator

from lxml import etree
from lxml.builder import ElementMaker

from haywain import xml
from nodes.load.repository import rdf
from nodes.load.repository.model import Object
from nodes.load.repository.stream import Stream

FOXML = "info:fedora/fedora-system:def/foxml#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
VERSION_ALIAS = "urn:haywain:stamp:"
INFO = "info:fedora/"

_make = ElementMaker(namespace=FOXML, nsmap={"foxml": FOXML})
_PREFIXES = {"rdf": RDF, "fedora": rdf.RELATIONS, "fedora-model": rdf.MODEL, "haywain": rdf.OWN}


def label(text: str) -> str:
    """Fedora takes 255 UTF-16 units."""
    return text.encode("utf-16-le")[:510].decode("utf-16-le", "ignore").strip()


def stream_label(stream: Stream) -> str:
    return label(stream.label or stream.filename or stream.name)


def write(subject: Object, uploads: dict[str, str], owner: str) -> bytes:
    """Streams that are not among the `uploads` go inline."""
    properties = {"state": rdf.STATES[subject.state], "label": label(subject.label), "ownerId": owner}
    listed = (_make.property(NAME=rdf.MODEL + name, VALUE=value) for name, value in properties.items())
    root = _make.digitalObject(_make.objectProperties(*listed), VERSION="1.1", PID=subject.pid)
    rels_ext = Stream(name="RELS-EXT", media_type="application/rdf+xml")
    root.append(_datastream(rels_ext, "X", _make.xmlContent(relations(subject))))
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
    description = etree.SubElement(root, f"{{{RDF}}}Description", {f"{{{RDF}}}about": INFO + subject.pid})
    for predicate, value, kind in rdf.statements(subject):
        namespace, _, name = predicate.rpartition("#")
        element = etree.SubElement(description, f"{{{namespace}#}}{name}")
        if kind == "text":
            element.text = value
        else:
            element.set(f"{{{RDF}}}resource", INFO + value)
    if earlier is not None:
        description.extend(one for predicate, one in _statements(earlier) if not rdf.is_ours(predicate))
    return root


def _statements(rels_ext: xml.Element) -> Iterator[tuple[str, xml.Element]]:
    for element in rels_ext.findall(f".//{{{RDF}}}Description/*"):
        yield str(element.tag)[1:].replace("}", ""), element


def datastreams(root: xml.Element) -> list[xml.Element]:
    return root.findall(f"{{{FOXML}}}datastream")


def newest(datastream: xml.Element) -> xml.Element:
    return max(datastream.findall(f"{{{FOXML}}}datastreamVersion"), key=lambda one: one.get("CREATED", ""))


def read(root: xml.Element, rels_ext: xml.Element | None) -> Object:
    properties = {
        element.get("NAME"): element.get("VALUE", "") for element in root.iter(f"{{{FOXML}}}property")
    }
    found = [
        (predicate, element.get(f"{{{RDF}}}resource", "").removeprefix(INFO) or element.text or "")
        for predicate, element in (_statements(rels_ext) if rels_ext is not None else ())
    ]
    name, state = (properties.get(rdf.MODEL + key, "") for key in ("label", "state"))
    subject = rdf.read(root.get("PID", ""), name, state, found)
    for datastream in datastreams(root):
        if datastream.get("STATE") != "D" and datastream.get("ID") not in ("AUDIT", "RELS-EXT"):
            version = newest(datastream)
            aliases = (one for one in version.get("ALT_IDS", "").split() if one.startswith(VERSION_ALIAS))
            stream = Stream(
                name=datastream.get("ID", ""),
                content_version=next(aliases, "").removeprefix(VERSION_ALIAS) or None,
                media_type=version.get("MIMETYPE", ""),
                label=version.get("LABEL"),
                stored=version.get("CREATED"),
            )
            subject.streams.append(stream)
    return subject
