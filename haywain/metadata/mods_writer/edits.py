"""Applying what transforms did to a record's fields to the XML that they were read from.

A text can be in two fields: as a part (`650z`, `namepart`), and within a value that is made of parts
(`subject`, `creator`). Three rules hold for every format:

- What was taken out of either field leaves the XML, and so the other field too.
- What surely stands for an old text takes its place, role and limits. Anything else is written plain.
- No limit is lost: where a plain text might stand for a limited one, the record fails.
"""

from collections import Counter
from collections.abc import Collection, Iterable
from copy import deepcopy
from typing import NamedTuple

from msgspec.structs import replace

from haywain.errors import RecordError
from haywain.metadata.addresses import kind_of
from haywain.metadata.languages import code_authority
from haywain.metadata.marc.fields import Marc, is_marc, parse
from haywain.metadata.marc.unimarc import is_unimarc
from haywain.metadata.mods import ROOT, M, agent_kinds, main_title
from haywain.metadata.mods_writer import limits, marc_edits, name_edits, pairing
from haywain.metadata.mods_writer.markup import legal
from haywain.metadata.values import Description, Value
from haywain.record import Fields
from haywain.xml import Element, local_name

_IDENTITY = ("valueURI", "href", "Identifier", "rightsURI", "awardURI")  # how such attributes end


LookedUp = Collection[tuple[str, str]]  # each text that `look_up` replaced, with what it gave


class _Edit(NamedTuple):
    value: Value
    texts: list[str]  # what it has become
    is_replaced: bool = False  # by a text of other words

    @property
    def is_change(self) -> bool:
        return self.texts != [self.value.text]


def fields_of(read: Description) -> Fields:
    fields: Fields = {}
    for value in read.values:
        if value.text:
            fields.setdefault(value.name, []).append(value.text)
    return fields


def unchosen(read: Description, fields: Fields) -> set[str]:
    """The fields that a list of fields to keep may have left out. That says nothing against their values.

    In MARC such a list shows by what no correction drops: the leader, or the title's first subfield.
    Elsewhere it drops more than qualifiers.
    """
    dropped = [value for value in read.values if value.text and value.name not in fields]
    names = {value.name for value in dropped}
    telling = {value.name for value in read.values} & {"leader", "245a", "200a"}
    return names if (telling & names if telling else not all(map(limits.only_qualifies, dropped))) else set()


def apply_edits(
    source: Element,
    read: Description,
    fields: Fields,
    *,
    moved: Collection[str] = (),
    looked_up: LookedUp = (),
    keeps_title: bool,
) -> tuple[Fields, bool]:
    """Change and remove values where they stand. Returns those with no place there, and if any was edited.

    The `moved` fields leave even if other values need them.
    """
    before = fields_of(read)
    added = {name: list(texts) for name, texts in fields.items() if name not in before}
    if all(texts == fields.get(name) for name, texts in before.items()):
        return added, False
    marc = parse(source) if is_marc(source) else None
    in_unimarc = bool(marc and is_unimarc(marc))
    values: dict[str, list[Value]] = {}
    for value in read.values:
        if value.text and not (marc and value.name == "language"):
            values.setdefault(value.name, []).append(value)
    left_out = unchosen(read, fields | {name: [] for name in moved})
    held = _title_parts(source, read) if keeps_title else set()
    kinds = name_edits.kinds_of_new_parts(agent_kinds(source), values, fields)

    edits: list[_Edit] = []
    for name, old in values.items():
        paired, added[name] = _pair_up(name, old, fields.get(name, []), looked_up, marc)
        for edit in paired:
            value = edit.value
            is_needed = _holder(value) in held and name not in fields and name not in moved
            if is_needed or (name in left_out and limits.only_qualifies(value)):
                edits.append(_Edit(value, [value.text]))
            elif not (marc and name in left_out and value.parts):  # its subfields may be the chosen ones
                edits.append(edit)

    made = [edit for edit in edits if edit.value.parts]
    kept = {part for value, texts, _ in made if texts for part in value.parts}
    rewritten = {part for edit in made if edit.is_change for part in edit.value.parts}
    plain = [
        edit
        for edit in edits
        if edit.is_change and not edit.value.parts
        if edit.value.attribute or not (edit.value.name in left_out and edit.value.element in kept)
    ]
    for edit in sorted(plain, key=_turn):
        if edit.value.attribute or edit.value.element not in rewritten:
            added[edit.value.name] += _apply(edit, in_unimarc=in_unimarc)
    if marc and added.get("subject"):
        gone = {value.whole for value, texts, _ in made if value.name == "subject" and not texts}
        added["subject"] = marc_edits.add_headings(marc, added["subject"], gone)
    for edit in sorted(made, key=lambda edit: edit.is_replaced):
        if edit.is_change:
            added[edit.value.name] += _apply(edit, in_unimarc=in_unimarc)
    for value, texts, _ in plain:  # a new text outlives what it was put into
        if value.element in rewritten or source not in value.element.iterancestors():
            added[value.name] += [text for text in texts if not _is_within(text, [value.text])]

    owners = {part: value.name for value, *_ in made for part in value.parts}
    twins = {(value.name, owners.get(value.element)) for value, *_ in edits if not value.parts}
    for part, whole in twins:  # a correction that was made in both fields is published once
        if whole and added[part]:
            new = [text for text in fields.get(whole, ()) if text not in before[whole]]
            added[part] = [text for text in dict.fromkeys(added[part]) if not _is_within(text, new)]
    for name, kind in kinds.items():
        added[kind] = [*added.get(kind, ()), *added.pop(name)]
    if marc:
        marc_edits.finish(marc, kept)
        added = {name: marc_edits.add_subfields(marc, name, texts) for name, texts in added.items()}
        if "language" in before:
            added["language"] = marc_edits.set_languages(source, before, fields, {*left_out, *moved})
    elif left_out and source.tag == ROOT:
        _remove_unseen(source, read)
    return {name: texts for name, texts in added.items() if texts}, True


def _turn(edit: _Edit) -> tuple[bool, bool, bool]:
    """A copy has the other edits in it, and a new text may take its element's attributes away."""
    may_copy = edit.is_replaced and not limits.only_qualifies(edit.value)
    return len(edit.texts) > 1, may_copy, bool(edit.value.attribute)


def _remove_unseen(mods: Element, read: Description) -> None:
    """An element that gives no field cannot be among the chosen ones, whatever its attributes say."""
    seen = {one.element for one in read.values if one.attribute and one.element.get(one.attribute)}
    seen.update(mods.iter(f"{M}etal", f"{M}typeOfResource"))  # these have a meaning when they are empty
    for element in reversed(mods.findall(".//*")):
        is_empty = not (len(element) or (element.text or "").strip() or (element.tail or "").strip())
        if is_empty and element not in seen and (parent := element.getparent()) is not None:
            parent.remove(element)


def _is_within(text: str, others: Iterable[str]) -> bool:
    return any({*pairing.words(text)} <= {*pairing.words(other)} for other in others)


def _pair_up(
    name: str, old: list[Value], after: list[str], looked_up: LookedUp, marc: Marc | None
) -> tuple[list[_Edit], list[str]]:
    """What each old value has become, and the texts that stand for none."""
    before = [value.text for value in old]
    if before == after:
        return [_Edit(value, [value.text]) for value in old], []
    key = pairing.role_words if limits.only_qualifies(old[0]) else pairing.address_words
    key = pairing.name_words if name.partition("@")[0] in name_edits.NAMES else key
    outcomes, _ = paired = pairing.pair(before, after, looked_up, key)
    is_heading = name == "subject" and any(map(marc_edits.is_field, old))
    if len(before) == len(after) == 2 and all(value.element.get("point") for value in old):
        outcomes = [[text] for text in after] if {*before} != {*after} else outcomes  # sorting keeps a range
    for n in pairing.sole_replacement(before, after, paired):
        if not (is_heading or _heads_a_heading(old[n])):  # its subdivisions may not fit another term
            outcomes[n] = [after[n]]
    edits = []
    for value, texts in zip(old, outcomes, strict=True):
        is_replaced = len(texts) == 1 and key(texts[0]) != key(value.text)
        if is_heading and texts != [value.text] and (is_replaced or marc_edits.is_heading(value, texts)):
            texts = []  # `add_headings` makes it anew
        elif len(texts) > 1 and _is_head(value) and _outermost(value) is value.element:
            is_scoped = marc_edits.states_rights(value.element) and limits.is_limited(value, marc)
            texts = texts if is_scoped else []  # nothing tells which piece the other parts belong to
        edits.append(_Edit(value, texts, is_replaced and bool(texts)))
    placed = {text for edit in edits for text in edit.texts}
    new = [text for text in dict.fromkeys(after) if text not in placed]
    fewer = Counter(before) - Counter(after) if len(before) == len(after) else Counter()
    for value, texts, _ in edits if new else ():
        if (not texts or (texts == [value.text] and fewer[value.text])) and limits.is_limited(value, marc):
            raise RecordError(
                "TRANSFORM_FAILED",
                f"'{value.text}' has left the field {name} and '{new[0]}' has come. The old text is or has a "
                "role, scope or label, and nothing shows which text takes its place. Replace it with "
                "look_up(), which says so.",
            )
    return edits, new


def _heads_a_heading(value: Value) -> bool:
    if value.attribute or value.parts:
        return False
    return marc_edits.heads_a_subject(value.element) or _is_main_term(_outermost(value))


def _is_head(value: Value) -> bool:
    """Whether it is the part of a name, heading or licence that the other parts belong to."""
    element = value.element
    if value.attribute or value.parts:
        return False
    return marc_edits.is_head(element) or name_edits.is_head(element) or _is_main_term(_outermost(value))


def _is_main_term(term: Element) -> bool:
    parent = term.getparent()
    return parent is not None and parent.tag == f"{M}subject" and term is parent.find("*")


def _title_parts(source: Element, read: Description) -> set[Element]:
    if (title := main_title(source)) is not None:
        return set(title)
    titles = (one for one in read.values if one.name.partition("@")[0] == "title" and one.text == read.title)
    return {_holder(value) for value in titles}


def _apply(edit: _Edit, *, in_unimarc: bool) -> list[str]:
    """Returns the texts that cannot take the value's place."""
    value, texts, is_replaced = edit
    is_split = len(texts) > 1
    if not texts or not all(_can_set(value, text) for text in texts) or (is_split and value.attribute):
        _remove(value)
        return texts
    if is_replaced and local_name(value.element) in ("subfield", "datafield"):
        marc_edits.replace(value, legal(texts[0]), is_unimarc=in_unimarc)
        return []
    outer = _outermost(value)
    for n, text in enumerate(texts, 1):
        _set(value, legal(text), is_piece=is_split, is_same=not (is_split or is_replaced))
        if n < len(texts):
            outer.addprevious(deepcopy(outer))
    if is_replaced and not value.attribute:
        _remove_traits(value, legal(texts[0]))
    return []


def _can_set(value: Value, text: str) -> bool:
    if marc_edits.is_field(value):
        return marc_edits.can_correct(value, text)
    return bool(value.attribute) or name_edits.is_name(value) or not len(value.element)


def _set(value: Value, text: str, *, is_piece: bool, is_same: bool) -> None:
    if value.attribute:
        value.element.set(value.attribute, text)
    elif name_edits.is_name(value):
        name_edits.set_name(value, text, is_same_agent=is_same)
    elif marc_edits.is_field(value):
        marc_edits.correct(value, text, is_piece=is_piece)
    else:
        value.element.text = text
        name_edits.follow_part(value, text)
        if not is_same:
            _remove_identity(value.element)
        if local_name(value.element) == "languageTerm":  # another text may be of another standard
            value.element.attrib.pop("authority", None)
            value.element.set("type", "text" if (authority := code_authority(text)) is None else "code")
            value.element.attrib.update({"authority": authority} if authority else {})


def _remove(value: Value) -> None:
    element = value.element
    if limits.is_limit(value):
        limits.withhold(value)
        return
    if value.attribute:
        element.attrib.pop(value.attribute, None)
        return
    _remove_identity(element)
    if value.whole is None and marc_edits.is_head(element):
        marc_edits.dissolve(element)
    elif value.whole is None and (name_edits.is_head(element) or element.tag == f"{M}title"):
        value = replace(value, whole=element.getparent())  # what is left would pass for a name or title
    elif value.whole is None:
        name_edits.follow_part(value, "")
    outer = _outermost(value)
    if (parent := outer.getparent()) is not None:
        is_main_term = _is_main_term(outer)
        parent.remove(outer)
        for term in parent.findall("*")[:-1] if is_main_term else ():  # the rest is no stated heading
            parent.addprevious(single := parent.makeelement(parent.tag, dict(parent.items())))
            single.attrib.pop("ID", None)
            single.append(term)


def _remove_traits(value: Value, text: str) -> None:
    """In MODS and DataCite, once another text is set: what else said who or what the old one was."""
    element, agent = value.element, value.element.getparent()
    if name_edits.is_head(element) and not value.parts and agent is not None:
        shown = next(agent.iterchildren("{*}creatorName", "{*}contributorName"), element)
        value = replace(value, element=shown, whole=agent)
        name_edits.set_name(value, text, is_same_agent=False)
    if name_edits.is_name(value) and value.whole is not None:
        value.whole.attrib.pop("type", None)
        value.element.attrib.pop("nameType", None)
    elif element.tag == f"{M}identifier" and not element.get("invalid"):
        element.attrib.pop("type", None)
    elif element.tag == f"{M}url":
        if element.get("access") != "preview" and kind_of(value.text) is not kind_of(text):
            element.attrib.pop("access", None)
    elif element.tag not in (f"{M}roleTerm", f"{M}languageTerm"):
        for each in (element, agent) if agent is not None and _is_main_term(element) else (element,):
            for key in ("authority", "authorityURI", "subjectScheme", "schemeURI"):
                each.attrib.pop(key, None)


def _remove_identity(term: Element) -> None:
    """The identifiers of a term, and of its name or heading, stood for what they said before."""
    marc_edits.remove_identity(term)
    name_edits.remove_identity(term)
    for element in (term, *term.iterancestors(f"{M}subject")):
        for key in element.keys():  # noqa: SIM118, as an element iterates over its children
            if key.endswith(_IDENTITY):
                del element.attrib[key]


def _holder(value: Value) -> Element:
    return value.element if value.whole is None else value.whole


def _outermost(value: Value) -> Element:
    """The value's element, with those around it that hold nothing else."""
    element = _holder(value)
    while (parent := element.getparent()) is not None and len(parent) == 1 and parent.getparent() is not None:
        element = parent
    return element
