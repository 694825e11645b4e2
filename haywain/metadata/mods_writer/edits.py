"""Applying what transforms did to a record's fields to the XML that they were read from."""

from collections.abc import Iterable
from copy import deepcopy
from difflib import SequenceMatcher

from haywain.metadata.languages import code_authority
from haywain.metadata.mods_writer.markup import legal
from haywain.metadata.mods_writer.name_edits import correct_names, is_name, set_name
from haywain.metadata.values import Value
from haywain.record import Fields
from haywain.xml import Element, local_name


def apply_edits(values: Iterable[Value], fields: Fields) -> Fields:
    """Change and remove values where they stand. Returns the values that have no place there."""
    read: dict[str, list[Value]] = {}
    for value in values:
        if value.text:
            read.setdefault(value.name, []).append(value)
    added = {name: texts for name, texts in fields.items() if name not in read}
    for name, old in read.items():
        before, after = [value.text for value in old], fields.get(name, [])
        if before == after:
            continue
        changes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        edited = {
            value.element
            for action, start, end, _, _ in changes
            if action != "equal"
            for value in old[start:end]
        }
        for action, start, end, new_start, new_end in changes:
            if action != "equal":
                rest = _replace(old[start:end], after[new_start:new_end])
            else:  # a value goes with its element, which may have held several, as packed language codes do
                rest = [
                    value.text for value in old[start:end] if value.element in edited and not value.attribute
                ]
            if rest:
                added.setdefault(name, []).extend(rest)
    return added


def _replace(old: list[Value], new: list[str]) -> list[str]:
    """Only values that match one for one, or the pieces of one value, keep the old one's place."""
    if all(map(is_name, old)):
        old, new = correct_names(old, new)
    if len(old) == len(new) and all(map(_can_set, old)):
        for value, text in zip(old, new, strict=True):
            _set(value, text)
        return []
    if (
        len(old) == 1
        and new
        and _can_set(old[0])
        and not old[0].attribute
        and all(text in old[0].text for text in new)
    ):
        outer = _outermost(old[0])
        for text in new:
            _set(old[0], text)
            outer.addprevious(deepcopy(outer))
        new = []
    for value in old:
        if value.attribute:
            value.element.attrib.pop(value.attribute, None)
        elif (parent := (outer := _outermost(value)).getparent()) is not None:
            parent.remove(outer)
    return new


def _can_set(value: Value) -> bool:
    """A name, or an element's whole text that is not joined from several or cut from one."""
    return bool(value.attribute) or is_name(value) or not (len(value.element) or value.element is value.whole)


def _set(value: Value, text: str) -> None:
    if value.attribute:
        value.element.set(value.attribute, legal(text))
    elif is_name(value):
        set_name(value, text, is_same_agent=False)
    else:
        value.element.text = legal(text)
        if local_name(value.element) == "languageTerm":  # another text may be of another standard
            value.element.attrib.pop("authority", None)
            value.element.set("type", "text" if (authority := code_authority(text)) is None else "code")
            value.element.attrib.update({"authority": authority} if authority else {})


def _outermost(value: Value) -> Element:
    """The value's element, with those around it that hold nothing else."""
    element = value.element if value.whole is None else value.whole
    while (parent := element.getparent()) is not None and len(parent) == 1 and parent.getparent() is not None:
        element = parent
    return element
