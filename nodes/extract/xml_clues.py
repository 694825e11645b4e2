"""What an XML answer says around its records."""

import re
from collections.abc import Iterator, Sequence

from lxml import etree

from haywain.xml import Element, local_name
from nodes.extract.documents import Clue

MAX_DEPTH = 4

_TOTAL_IN_COMMENT = re.compile(r"(?i)\s*([a-z-]*total[a-z-]*):\s*([0-9]+)\s*").fullmatch  # as Invenio has it


def clues_in(root: Element, records: Sequence[Element]) -> Iterator[Clue]:
    for comment in root.itersiblings(etree.Comment, preceding=True):
        if found := _TOTAL_IN_COMMENT(comment.text or ""):
            yield Clue(
                f"translate(/comment()[contains(., '{found[1]}')], '{found[1]}:', '')", "total", found[2]
            )
    top = f"/{local_name(root)}"
    for path, element in [(top, root), *below(root, top, frozenset(records))]:
        if kind := element.get("rel"):
            yield Clue(f"{path}[@rel='{kind}']/@href", kind, element.get("href", ""))
            continue
        if (named := element.get("name")) and element.text and not len(element):  # as Solr writes values
            yield Clue(f"{path}[@name='{named}']", named, element.text.strip())
        elif not len(element):
            yield Clue(path, local_name(element), (element.text or "").strip())
        yield from (Clue(f"{path}/@{name}", name, text) for name, text in element.items() if "{" not in name)


def below(
    parent: Element, path: str, skip: frozenset[Element] = frozenset(), depth: int = MAX_DEPTH
) -> Iterator[tuple[str, Element]]:
    """Outer ones first."""
    children = [
        (f"{path}/{local_name(one)}", one) for one in parent.iterchildren(etree.Element) if one not in skip
    ]
    yield from children
    for child_path, child in children if depth > 1 else ():
        yield from below(child, child_path, skip, depth - 1)
