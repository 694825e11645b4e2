"""Small syndication files, and what comes of them."""

import struct
import zlib

from lxml import etree

NAMESPACE = "http://xmlns.escenic.com/2009/import"


def png(shade=0):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = b"".join(b"\0" + bytes([shade, 120 + 4 * y, 200 - 6 * y]) * 32 for y in range(24))
    header = struct.pack(">IIBBBBB", 32, 24, 8, 2, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", header)
        + chunk(b"IDAT", zlib.compress(rows))
        + chunk(b"IEND", b"")
    )


def document(*elements):
    return f'<escenic xmlns="{NAMESPACE}" version="2.0">\n' + "\n".join(elements) + "\n</escenic>"


def inline(id):
    return f'<relation source="x" sourceid="{id}"/>'


def item(id, needs=(), body="", *, state="published", home="news", type="news", title=None, more="", keys=""):
    relations = "".join(f'<relation type="related" source="x" sourceid="{target}"/>' for target in needs)
    section = f'<section-ref unique-name="{home}" home-section="true"/>' if home else ""
    return (
        f'<content source="x" sourceid="{id}" type="{type}" state="{state}" {keys}>{section}'
        f'<field name="title">{title or f"Story {id}"}</field><field name="body">{body}</field>'
        f"{relations}{more}</content>"
    )


def picture(id, location, **keys):
    return item(id, type="picture", more=f'<field name="binary">{location}</field>', **keys)


def export(workspace, *elements, **keys):
    workspace.write("export/items.xml", document(*elements))
    return workspace.source(type="escenic", path="export", **keys)


def reasons(workspace):
    return {id.removeprefix("x:"): problem["reason"] for id, problem in workspace.problems().items()}


def files(workspace):
    return sorted((workspace.output / "s" / "syndication").glob("*.xml"))


def written(workspace):
    """Every element of the output, in order, by its sourceid or else its tag."""
    elements = [one for file in files(workspace) for one in etree.parse(file).getroot()]
    named = {one.get("sourceid") or etree.QName(one).localname: one for one in elements}
    assert len(named) == len(elements)
    return named


def canonical(element):
    return etree.canonicalize(
        etree.tostring(element, encoding="unicode", with_tail=False), with_comments=True
    )


def snapshot(workspace):
    folder = workspace.output / "s"
    paths = [folder / "records.jsonl", folder / "problems.jsonl", *(folder / "syndication").rglob("*")]
    return {path: path.read_bytes() for path in paths if path.is_file()}


def assert_reads_back(workspace, source="s"):
    """The output is itself an export with the same items, and no problems."""
    again = type(workspace)(workspace.folder.parent / "again")
    again.source(type="escenic", path=str(workspace.output / source / "syndication")).run()
    assert again.problems() == {}
    assert again.titles() == workspace.titles(source)
