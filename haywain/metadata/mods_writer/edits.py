"""Applying what transforms did to a record's fields to the XML that they were read from.

A text can be in two fields: as a part (`650z`, `namepart`), and within a value that is made of parts
(`subject`, `creator`). The made value decides whether its parts stay. A part can only correct it.
"""

from collections.abc import Container
from copy import deepcopy
from typing import NamedTuple

from haywain.metadata.crosswalk import place_of
from haywain.metadata.languages import code_authority
from haywain.metadata.marc.fields import is_marc, parse
from haywain.metadata.mods import M, main_title
from haywain.metadata.mods_writer import marc_edits, pairing
from haywain.metadata.mods_writer.markup import legal
from haywain.metadata.mods_writer.name_edits import NAMES, is_name, set_name
from haywain.metadata.values import Description, Value
from haywain.record import Fields
from haywain.xml import Element, local_name


class _Edit(NamedTuple):
    value: Value
    texts: list[str]  # what it has become

    @property
    def is_change(self) -> bool:
        return self.texts != [self.value.text]


def apply_edits(
    source: Element, read: Description, fields: Fields, *, moved: Container[str], keeps_title: bool
) -> tuple[Fields, bool]:
    """Change and remove values where they stand. Returns those with no place there, and if any was edited.

    The `moved` fields leave even if other values need them.
    """
    values: dict[str, list[Value]] = {}
    for value in read.values:
        if value.text:
            values.setdefault(value.name, []).append(value)
    before = {name: [value.text for value in old] for name, old in values.items()}
    added = {name: list(texts) for name, texts in fields.items() if name not in values}
    if all(texts == fields.get(name) for name, texts in before.items()):
        return added, False
    marc = parse(source) if is_marc(source) else None
    if marc:
        values.pop("language", None)
    # A transform that lists the fields to keep may name a value's subfields in place of its own field.
    is_choice = "leader" in before and "leader" not in fields
    held = _title_parts(source, read) if keeps_title else set()

    edits: list[_Edit] = []
    for name, old in values.items():
        outcomes, added[name] = _pair_up(name, old, fields.get(name, []))
        for value, texts in zip(old, outcomes, strict=True):
            is_dropped = name not in fields and name not in moved
            is_held = _holder(value) in held and name not in moved
            if texts or is_held or (is_dropped and _only_qualifies(value)):
                edits.append(_Edit(value, texts or [value.text]))
            elif not (is_choice and is_dropped and value.parts):
                edits.append(_Edit(value, []))

    made = [edit for edit in edits if edit.value.parts]
    kept = {part for value, texts in made if texts for part in value.parts}
    rewritten = {part for edit in made if edit.is_change for part in edit.value.parts}
    plain = [
        _Edit(value, texts)
        for value, texts in edits
        if not value.parts and texts != [value.text]
        if value.attribute or value.element not in rewritten
        if value.attribute or texts or value.name in moved or value.element not in kept
    ]
    for edit in sorted(plain, key=lambda edit: len(edit.texts) > 1):  # a copy has the other edits in it
        added[edit.value.name] += _apply(edit)
    if marc and added.get("subject"):
        gone = {value.whole for value, texts in made if value.name == "subject" and not texts}
        added["subject"] = marc_edits.add_headings(marc, added["subject"], gone)
    for edit in made:
        if edit.is_change:
            added[edit.value.name] += _apply(edit)
    if marc:
        marc_edits.finish(marc, kept)
        if "language" in before:
            added["language"] = marc_edits.set_languages(source, before, fields)
    return {name: texts for name, texts in added.items() if texts}, True


def _pair_up(name: str, old: list[Value], after: list[str]) -> tuple[list[list[str]], list[str]]:
    """Position counts only where a new text could not stand alone, and so is no further value."""
    before, place = [value.text for value in old], place_of(name, {}) or ""
    is_part = name[0].isdigit() or place in ("", "title") or "date" in place
    if before == after or (is_part and pairing.is_in_step(before, after)):
        return [[text] for text in after], []
    if name == "subject" and any(map(marc_edits.is_field, old)):
        outcomes, new = pairing.by_text(before, after, lambda *_: False)
        for value, texts in zip(old, outcomes, strict=True):
            if texts != [value.text] and marc_edits.is_heading(value, texts):  # `add_headings` makes it anew
                new += texts
                texts.clear()
        return outcomes, [*dict.fromkeys(new)]
    is_names = name.partition("@")[0] in NAMES
    return pairing.by_text(before, after, pairing.is_same_name if is_names else pairing.is_correction)


def _title_parts(source: Element, read: Description) -> set[Element]:
    if (title := main_title(source)) is not None:
        return set(title)
    titles = (one for one in read.values if one.name.partition("@")[0] == "title" and one.text == read.title)
    return {_holder(value) for value in titles}


def _only_qualifies(value: Value) -> bool:
    """Without these, the value beside them would mean something else."""
    if value.attribute:
        return value.attribute.endswith(("Type", "Scheme"))
    return local_name(value.element) == "roleTerm" or marc_edits.is_qualifier(value.element)


def _apply(edit: _Edit) -> list[str]:
    """Returns the texts that cannot take the value's place."""
    value, texts = edit
    is_split = len(texts) > 1
    if not texts or not all(_can_set(value, text) for text in texts) or (is_split and value.attribute):
        _remove(value)
        return texts
    outer = _outermost(value)
    for n, text in enumerate(texts, 1):
        _set(value, legal(text), is_piece=is_split)
        if n < len(texts):
            outer.addprevious(deepcopy(outer))
    return []


def _can_set(value: Value, text: str) -> bool:
    if marc_edits.is_field(value):
        return marc_edits.can_correct(value, text)
    return bool(value.attribute) or is_name(value) or not len(value.element)


def _set(value: Value, text: str, *, is_piece: bool) -> None:
    is_same = not is_piece and pairing.is_correction(value.text, text)
    if value.attribute:
        value.element.set(value.attribute, text)
    elif is_name(value):
        set_name(value, text, is_same_agent=is_same)
    elif marc_edits.is_field(value):
        marc_edits.correct(value, text, is_same=is_same, is_piece=is_piece)
    else:
        value.element.text = text
        if not pairing.is_respelling(value.text, text):
            _remove_identity(value.element)
        if local_name(value.element) == "languageTerm":  # another text may be of another standard
            value.element.attrib.pop("authority", None)
            value.element.set("type", "text" if (authority := code_authority(text)) is None else "code")
            value.element.attrib.update({"authority": authority} if authority else {})


def _remove(value: Value) -> None:
    if value.attribute:
        value.element.attrib.pop(value.attribute, None)
    elif (parent := (outer := _outermost(value)).getparent()) is not None:
        _remove_identity(outer)
        is_main_term = parent.tag == f"{M}subject" and outer is parent.find("*")
        parent.remove(outer)
        for term in (
            parent.findall("*")[:-1] if is_main_term else ()
        ):  # the rest is no heading that was stated
            parent.addprevious(single := parent.makeelement(parent.tag, dict(parent.items())))
            single.attrib.pop("ID", None)
            single.append(term)


def _remove_identity(term: Element) -> None:
    """The address of a term, and of its heading, stood for what they said before."""
    for element in (term, *term.iterancestors(f"{M}subject")):
        element.attrib.pop("valueURI", None)


def _holder(value: Value) -> Element:
    return value.element if value.whole is None else value.whole


def _outermost(value: Value) -> Element:
    """The value's element, with those around it that hold nothing else."""
    element = _holder(value)
    while (parent := element.getparent()) is not None and len(parent) == 1 and parent.getparent() is not None:
        element = parent
    return element
