"""METS documents with pages, and the pages that an object's METS says it has."""

from lxml import etree

from tests.nodes.sources.mets.making import entry, mets


def book(title, pages=(), objid="same", command=None, remove=(), orders=None):
    """`pages` are file IDs. The file of the page "a" is a.tif, unless the page is a pair of ID and name."""
    names = dict(page if isinstance(page, tuple) else (page, f"{page}.tif") for page in pages)
    files = [entry(name, id=id) for id, name in names.items()]
    files += [f'<file ID="{id}" USE="remove"/>' for id in remove]
    numbered = zip(orders or range(1, len(names) + 1), names, strict=True)
    divs = "".join(f'<div ORDER="{order}"><fptr FILEID="{id}"/></div>' for order, id in numbered)
    struct_map = f'<structMap TYPE="physical"><div>{divs}</div></structMap>' if divs else ""
    head = '<!--<ingestControl command="{}" type="{}"/>-->'.format(*command) if command else ""
    return head + mets(title, *files, objid=objid, after=struct_map)


def described(held):
    """The title and the page order in an object's METS, which must name exactly the files that it holds."""
    root = etree.fromstring(held.streams["METS"])
    assert sorted(file.get("ID") for file in root.iter("{*}file")) == sorted(scans(held))
    pages = root.findall("{*}structMap/{*}div/{*}div")
    assert [int(page.get("ORDER")) for page in pages] == list(range(1, len(pages) + 1))
    return root.findtext(".//{*}title"), [pointer.get("FILEID") for page in pages for pointer in page]


def scans(held):
    return {name: content.decode() for name, content in held.streams.items() if name.islower()}
