"""A text that takes the place of an unrelated one.

What identified the old text goes with it, such as a name's dates. What ties it to the work or limits it
stays, such as a role or a scope, since the new text would claim more without that.
"""

from haywain.metadata.addresses import kind_of
from haywain.metadata.mods import M
from haywain.metadata.mods_writer import marc_edits, name_edits, pairing
from haywain.metadata.values import Value
from haywain.xml import Element, local_name

# The attributes of MODS and DataCite that limit whatever is within their element.
_LIMITS = {"displayLabel", "note", "invalid", "point", "objectPart", "eventType"}
_LIMITS |= {"dateType", "descriptionType", "relationType", "titleType"}
_LIMITED_BY_TYPE = ("abstract", "accessCondition", "dateOther", "note", "titleInfo")


def by_position(old: list[Value], after: list[str], paired: list[list[str]]) -> dict[int, str]:
    """The new texts that stand where a limited value stood. `paired` is what the texts alone tell."""
    before = [value.text for value in old]
    if len(before) != len(after) or {*after} <= {*before}:
        return {}
    if all(value.element.get("point") for value in old):  # a range may be shifted onto one of its own ends
        return {n: text for n, text in enumerate(after) if text != before[n]}
    if any(texts not in ([], [text]) for texts, text in zip(paired, after, strict=True)):  # one has moved
        return {}
    return {n: text for n, text in enumerate(after) if not paired[n] and _is_limited(old[n])}


def _is_limited(value: Value) -> bool:
    element = value.element
    if local_name(element) in ("subfield", "datafield"):
        return marc_edits.is_limited(value)
    around = [element, *element.iterancestors()][:-1]
    if value.attribute or any(local_name(each) == "subject" for each in around):
        return False
    if name_edits.is_name(value) or element.tag == f"{M}roleTerm":
        return True
    if any(local_name(each) in ("name", *name_edits.NAMES) for each in around):
        return element.tag == f"{M}namePart" and name_edits.is_head(element)
    return element.get("access") == "preview" or any(map(_limits, around))


def _limits(element: Element) -> bool:
    name = local_name(element)
    has_type = name in _LIMITED_BY_TYPE and bool(element.get("type"))
    return has_type or name == "relatedItem" or not _LIMITS.isdisjoint(element.keys())


def remove_traits(value: Value, text: str) -> None:
    """In MODS and DataCite, once the text is set: what else said who or what the old one was."""
    element = value.element
    if pairing.is_correction(value.text, text):
        return
    if name_edits.is_name(value):
        assert value.whole is not None
        value.whole.attrib.pop("type", None)
        element.attrib.pop("nameType", None)
    elif element.tag == f"{M}namePart" and (agent := element.getparent()) is not None:
        name = Value(value.name, value.text, element, whole=agent)
        name_edits.set_name(name, text, is_same_agent=False)
        agent.attrib.pop("type", None)
    elif element.tag == f"{M}identifier" and not element.get("invalid"):
        element.attrib.pop("type", None)
    elif element.tag == f"{M}url":
        if element.get("access") != "preview" and kind_of(value.text) is not kind_of(text):
            element.attrib.pop("access", None)
    elif element.tag != f"{M}roleTerm":
        element.attrib.pop("authority", None)
