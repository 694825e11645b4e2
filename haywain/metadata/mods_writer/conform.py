"""Making a provider's MODS valid without losing any of it. Valid MODS is left as it is."""

from copy import deepcopy

from lxml import etree

from haywain.metadata.mods import M
from haywain.metadata.mods_writer import grammar
from haywain.metadata.values import text_of
from haywain.xml import Element, local_name

XSI = "{http://www.w3.org/2001/XMLSchema-instance}"
MISFITS = "urn:haywain:misfits"

# Where text belongs that was put straight into the outer element.
_TEXT_HOLDER = {
    "titleInfo": "title",
    "name": "namePart",
    "role": "roleTerm",
    "place": "placeTerm",
    "language": "languageTerm",
    "subject": "topic",
}


def conform(mods: Element) -> None:
    """Put elements in order, and move what the schema forbids to an <extension>."""
    repair = _Repair()
    repair.children(mods, "mods", "mods")
    repair.attributes(mods, "mods", grammar.RULES["mods"].attributes)
    if repair.misfits or mods.find("*") is None:
        extension = etree.SubElement(mods, f"{M}extension", displayLabel="Not valid where the source put it")
        extension.extend(repair.misfits)


class _Repair:
    def __init__(self) -> None:
        self.ids: set[str] = set()
        self.misfits: list[Element] = []

    def element(self, element: Element, name: str, parent: str) -> bool:
        """Repair an element. False if it cannot stay."""
        key = local if (local := f"{parent}/{name}") in grammar.RULES else name
        rule = grammar.RULES[key]
        if name in grammar.OPEN:
            self.open_content(element)
        elif rule.children:
            self.children(element, name, key)
            needed = f"{M}languageTerm" if "languageTerm" in rule.children else "*"
            if name in grammar.NEVER_EMPTY and element.find(needed) is None:
                return False
        else:
            if len(element) and element.find("*") is not None:
                self.keep(element)
                element.text = text_of(element)
                del element[:]
            if (allows := grammar.VALUES.get(name)) and not allows("".join(element.itertext())):
                if not allows(text := text_of(element).lower()):
                    return False
                element.text = text
                del element[:]
        self.attributes(element, name, rule.attributes)
        return True

    def children(self, element: Element, name: str, key: str) -> None:
        allowed = grammar.RULES[key].children
        self.stray_text(element, name)
        kept: list[str] = []
        for child in element.findall("*"):
            child_name = str(child.tag).removeprefix(M) if child.tag != local_name(child) else ""
            fits = child_name in allowed and not (
                f"{name}/{child_name}" in grammar.ONCE and child_name in kept
            )
            if fits and child_name == "etal":
                fits = all(local_name(other) in grammar.BESIDE_ETAL for other in element.iterchildren("*"))
            if fits and self.element(child, child_name, name):
                kept.append(child_name)
            else:
                self.remove(child, element)
        if (key in grammar.ORDERED or "etal" in kept) and kept != sorted(kept, key=allowed.index):
            element[:] = sorted(element.findall("*"), key=lambda child: allowed.index(local_name(child)))

    def stray_text(self, element: Element, name: str) -> None:
        if not (
            text := "".join([element.text or "", *(child.tail or "" for child in element)]).strip(" \t\r\n")
        ):
            return
        element.text = None
        for child in element:
            child.tail = None
        if name in _TEXT_HOLDER:
            etree.SubElement(element, M + _TEXT_HOLDER[name]).text = text
        else:
            self.misfit(element).text = text

    def attributes(self, element: Element, name: str, allowed: frozenset[str] | None) -> None:
        """With `allowed` None, the element is foreign: only XML's own attributes are checked."""
        for key, value in element.items():
            if key.startswith(XSI):
                fits = key.endswith("chemaLocation")
            elif allowed is None and not key.startswith("{"):
                fits = True
            else:
                allows = grammar.VALUES.get(f"{name}@{key}") or grammar.VALUES.get(f"@{key}")
                fits = (allowed is None or key in allowed) and bool(not allows or allows(value))
                if fits and key == "ID":
                    fits = value not in self.ids
                    self.ids.add(value)
            if not fits:
                del element.attrib[key]
                if value.strip():
                    self.misfit(element, f"/@{key.rpartition('}')[2]}").text = value

    def open_content(self, element: Element) -> None:
        """Anything may stand here, but validators still check what they know."""
        for child in element.findall("*"):
            name = local_name(child)
            if child.tag != M + name or name not in grammar.RULES:
                self.attributes(child, "", None)
                self.open_content(child)
            elif not self.element(child, name, ""):
                self.remove(child, element)

    def remove(self, child: Element, parent: Element) -> None:
        if text_of(child) or any(each.keys() for each in child.iter("*")):
            self.keep(child)
        parent.text = (parent.text or "") + (child.tail or "").strip()
        parent.remove(child)

    def keep(self, element: Element) -> None:
        copy = deepcopy(element)
        copy.tail = None
        self.misfit(element).append(copy)
        for each in copy.iter("*"):
            each.tag = f"{{{MISFITS}}}{local_name(each)}"
            for key in [key for key in each.attrib if key.startswith("{")]:
                each.set(key.rpartition("}")[2], each.attrib.pop(key))

    def misfit(self, element: Element, attribute: str = "") -> Element:
        path = "/".join(map(local_name, reversed([element, *element.iterancestors()])))
        self.misfits.append(
            etree.Element(f"{{{MISFITS}}}misfit", at=path + attribute, nsmap={"source": MISFITS})
        )
        return self.misfits[-1]
