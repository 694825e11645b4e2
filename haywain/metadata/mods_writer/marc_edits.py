"""Changing MARC, where one value may span subfields, and a field may have a twin in another script."""

import re
from collections.abc import Container, Iterable, Sequence
from copy import deepcopy
from itertools import takewhile

from haywain.metadata.addresses import Kind, kind_of
from haywain.metadata.coverage import coverage_place
from haywain.metadata.marc import content, tags, unimarc
from haywain.metadata.marc.fields import NO_ELEMENT, Field, Marc, Subfield, parse, trim
from haywain.metadata.mods_writer import pairing
from haywain.metadata.mods_writer.markup import legal
from haywain.metadata.text import one_line
from haywain.metadata.values import Value, text_of
from haywain.record import Fields
from haywain.xml import Element, local_name

_DASH = " -- "
_WORD = re.compile(r"(?<!\S)\S*\w\S*")
_IDENTITY = ("0", "1", "3", "u")  # a name's or heading's identifiers, and an affiliation
_LANGUAGE = slice(35, 38)  # of 008
_HEADINGS = re.compile(r"1[01][01]|6\d\d|7[012][012]|8[01][01]").fullmatch  # names and subjects
_RIGHTS = ("506", "540", "542")
_STANDS_ALONE = re.compile(r"(?!880)\d{3}a|856u|26[04][bc]|6\d\d[vxyz]|540[fu]").fullmatch
_SUBDIVISION_CODES = {place: code for code, place in tags.SUBDIVISIONS.items()}
_IN_UNIMARC = {"v": "j", "y": "z", "z": "y", "648": "606", "650": "606", "651": "607"}


def is_field(value: Value) -> bool:
    """Whether it stands for a whole data field."""
    return value.whole is not None and local_name(value.whole) == "datafield"


def is_heading(value: Value, texts: list[str]) -> bool:
    """Whether a subject has or gains parts, so that its text cannot be set in one subfield."""
    return len(value.parts) > 1 or (_DASH not in value.text and any(_DASH in text for text in texts))


def _tag(part: Element) -> str:
    """Of a subfield's field."""
    field = part.getparent()
    return "" if field is None else field.get("tag", "")


def states_rights(part: Element) -> bool:
    return _tag(part) in _RIGHTS


def is_head(part: Element) -> bool:
    return part.get("code") == "a" and (states_rights(part) or bool(_HEADINGS(_tag(part))))


def heads_a_subject(part: Element) -> bool:
    return is_head(part) and _tag(part)[0] == "6"


def dissolve(head: Element) -> None:
    """Before a name or heading loses its head. Each subdivision, and a work's title, gets a field."""
    field = head.getparent()
    if field is None or states_rights(head) or len(field.findall("*[@code='a']")) > 1:
        return
    tag = field.get("tag", "")
    for part in field.findall("*"):
        if part.get("code", "?") in ("tvxyz" if tag[0] == "6" else "t"):
            field.addprevious(single := field.makeelement(field.tag, dict(field.items())))
            single.extend([part, *map(deepcopy, field.findall("*[@code='2']"))])
        elif part is not head:
            field.remove(part)


def replace(value: Value, text: str, *, is_unimarc: bool) -> None:
    """Set a text of other words. Its field keeps the indicators, and what gives a role or scope."""
    parts = value.parts or [value.element]
    if (field := parts[0].getparent()) is None:
        return
    if is_field(value):
        _correct_parts(parts, value.text, text)
    else:
        parts[0].text = text
    others = [part for part in field.iterchildren("*") if part not in parts]
    if states_rights(parts[0]):  # the rest states the old terms, within the same scope
        scope = [part for part in others if part.get("code") in ("3", "5")]
        if parts[0].get("code") in ("a", "f", "u") and not all(part in scope for part in others):
            field.addprevious(single := field.makeelement(field.tag, dict(field.items())))
            single.extend([*map(deepcopy, scope), parts[0]])
    elif heads_a_subject(parts[0]):  # its subdivisions stay, but it may be of no authority
        _remove([part for part in others if part.get("code") not in tuple("vxyzte468")])
        field.set("ind2", " " if is_unimarc else "4")
    elif is_head(parts[0]) or value.name in ("creator", "contributor"):
        is_meeting = "11" in (_tag(parts[0])[1:], field.findtext("*[@code='6']", "")[1:3])
        staying = set("456" if is_unimarc else "34568ij" if is_meeting else "34568ije")
        work = takewhile(lambda part: part.get("code") not in tuple(content.TITLE_START), others)
        _remove([part for part in work if part.get("code") not in staying])
        _remove(field.xpath("*[@code='0' or @code='1']"))
    elif _tag(parts[0]) == "856" and kind_of(value.text) is not kind_of(text):
        _remove(field.xpath("*[@code='q']") if value.name == "856u" else [])
    else:
        remove_identity(parts[0])


def remove_identity(part: Element) -> None:
    """Of the name or heading that a subfield is a part of."""
    if _HEADINGS(_tag(part)) and not is_qualifier(part) and part.get("code") not in _IDENTITY:
        _remove(part.xpath("../*[@code='0' or @code='1']"))


def add_subfields(marc: Marc, name: str, texts: list[str]) -> list[str]:
    """Each text gets a field of its own. Returns those that would mean nothing there."""
    if not _STANDS_ALONE(name) or not (others := marc.tagged(name[:3])):
        return texts
    for text in texts:
        field = _new_field(marc.element, name[:3], legal(text), name[3])
        if name[:3] == "264" and len(events := {other.second for other in others}) == 1:
            field.set("ind2", events.pop())
    return []


def is_qualifier(part: Element) -> bool:
    """Whether a subfield gives only the source, scope, role or twin of the others in its field."""
    tag = _tag(part)
    is_name = tag[:1] in "167" and tag[1:] in tags.NAME_TYPES
    role = ("j" if tag[1:] == "11" else "e") if is_name else ""
    return part.get("code", "?") in set("6" if tag[:1] == "9" else f"23468{role}")


def can_correct(value: Value, text: str) -> bool:
    """Were the name and the title of another work joined in one subfield, they would read as a name."""
    return (
        value.name not in ("relation", "has_part")
        or len(value.parts) == 1
        or bool(_respelt(value.parts, text))
    )


def correct(value: Value, text: str, *, is_piece: bool) -> None:
    """Set the same words in another spelling, or a piece of them."""
    assert value.whole is not None
    if not is_piece:
        _correct_parts(value.parts, value.text, text)
        return
    value.parts[0].text = text
    _remove(value.parts[1:])
    if value.name in ("creator", "contributor", "subject", "genre"):
        _remove([part for part in value.whole if part.get("code") in _IDENTITY])


def add_headings(marc: Marc, texts: list[str], gone: Container[Element | None]) -> list[str]:
    """Each term has the kind that it had in the record. Returns the plain topics, which need no field."""
    fields = [field for field in content.as_marc21(marc).fields if field.tag in tags.SUBJECTS]
    renamed = _IN_UNIMARC if unimarc.is_unimarc(marc) else {}
    removed, topics = [field for field in fields if field.element in gone], []
    for text in texts:
        main, *terms = legal(text).split(_DASH)
        codes = [renamed.get(code := _subdivision_code(term, fields), code) for term in terms]
        elements = [_with_main_term(old, main, terms) for old in _with_same_term(removed, main, terms)]
        if not elements:
            tag = {"z": "651", "y": "648"}.get(_known_code(main, fields) or "", "650")
            if tag == "650" and not terms:
                topics.append(text)
                continue
            elements = [_new_field(marc.element, renamed.get(tag, tag), main)]
        for element in elements:
            for code, term in zip(codes, terms, strict=True):
                _append(element, code, term)
    return topics


def _with_same_term(removed: list[Field], main: str, terms: list[str]) -> list[Field]:
    """The headings of these very words, or else one with this main term if all such are of one kind."""
    fields = [field for field in removed if pairing.words(content.heading(field)) == pairing.words(main)]
    wanted = [*map(pairing.words, terms)]
    same = [field for field in fields if [*map(pairing.words, field.texts("vxyz"))] == wanted]
    kinds = {(field.tag, field.second, field.text("2")) for field in fields}
    return same or (fields[:1] if len(kinds) == 1 else [])


def _with_main_term(old: Field, main: str, terms: list[str]) -> Element:
    """A copy of the field, without its subdivisions."""
    old.element.addprevious(element := deepcopy(old.element))
    copies = dict(zip(old.element, element, strict=True))
    parts = [copies[part.element] for part in content.heading_parts(old) if part.element in copies]
    _correct_parts(parts, content.heading(old), main)
    _remove([copies[part.element] for part in old.parts("vxyz") if part.element in copies])
    if [*map(pairing.words, old.texts("vxyz"))] != [*map(pairing.words, terms)]:
        _remove([part for part in element if part.get("code") in (*_IDENTITY, "6")])
        if old.is_alternate:  # it has no twin any more
            element.set("tag", old.tag)
    return element


def _known_code(term: str, fields: list[Field]) -> str | None:
    """The code of a subdivision of the kind that this term has in all of the record's headings."""
    known = [(part.code, part.text) for field in fields for part in field.parts("vxyz")]
    known += [
        (_SUBDIVISION_CODES.get(tags.SUBJECT_TERMS.get(field.tag, ""), "x"), content.heading(field))
        for field in fields
    ]
    codes = {code for code, text in known if pairing.words(text) == pairing.words(term)}
    return codes.pop() if len(codes) == 1 else None


def _subdivision_code(term: str, fields: list[Field]) -> str:
    return _known_code(term, fields) or _SUBDIVISION_CODES[coverage_place(term) or "topic"]


def _new_field(record: Element, tag: str, text: str, code: str = "a") -> Element:
    name = str(record.tag).removesuffix("record") + "datafield"
    record.append(field := record.makeelement(name, tag=tag, ind1=" ", ind2=" "))
    _append(field, code, text)
    return field


def _append(field: Element, code: str, text: str) -> None:
    field.append(part := field.makeelement(str(field.tag).removesuffix("datafield") + "subfield", code=code))
    part.text = text


def _correct_parts(parts: Sequence[Element], old: str, new: str) -> None:
    """The subfields before and after the change stay. Those that it touches become one."""
    if old == new or not parts:
        return
    if pieces := _respelt(parts, new):
        for part, piece in zip(parts, pieces, strict=True):
            part.text = piece
        return
    spans: list[tuple[int, int]] = []
    end = 0
    for part in parts:
        if (start := old.find(shown := _shown(part), end)) < 0:
            spans = []
            break
        spans.append((start, end := start + len(shown)))
    # Words that take the place of a name's dates are no date.
    starts = (n for n, (at, _) in enumerate(spans) if n and new.startswith(old[:at]))
    first = max(
        (n for n in starts if _is_date(old[spans[n][0] :]) == _is_date(new[spans[n][0] :])), default=0
    )
    start = spans[first][0] if first else 0
    ends = (n for n, (_, at) in enumerate(spans[:-1]) if n >= first and new[start + 1 :].endswith(old[at:]))
    last = next(ends, len(parts) - 1)
    rest = old[spans[last][1] :] if last < len(parts) - 1 else ""
    closing = text_of(parts[last]).rpartition(_shown(parts[last]) or " ")[2] if rest else ""
    parts[first].text = new[start : len(new) - len(rest)] + closing
    _remove(parts[first + 1 : last + 1])


def _respelt(parts: Sequence[Element], new: str) -> list[str]:
    """The new text cut into these subfields, if it has their words in their order."""
    starts, pieces = [match.start() for match in _WORD.finditer(new)], []
    cuts, count = [0, *starts[1:], len(new)], 0
    for part in parts:
        end = count + len(_WORD.findall(shown := _shown(part)))
        pieces.append(new[cuts[count] : cuts[end]].strip() if end <= len(starts) else "")
        if end > len(starts) or pairing.words(shown) != pairing.words(pieces[-1]):
            return []
        count = end
    return pieces if count == len(starts) else []


def _is_date(text: str) -> bool:
    return any(map(str.isdigit, text))


def _shown(part: Element) -> str:
    return trim(one_line(text_of(part)))


def _remove(elements: Iterable[Element]) -> None:
    for element in elements:
        if (parent := element.getparent()) is not None:
            parent.remove(element)


def set_languages(record: Element, before: Fields, after: Fields, left_out: set[str]) -> list[str]:
    """A code may be in both 008 and 041, or packed with others. Returns those that the record lacks."""
    lost = set(before["language"]).difference(after.get("language", ()))
    if "language" not in after and "language" in left_out:  # 008 or 041 may be among the chosen fields
        lost = set()
    if before["language"] == after.get("language"):  # then a correction of either counts for both
        for name in after.keys() & before.keys() & {"008", "041a", "101a"}:
            lost |= _languages(name, before) - _languages(name, after)
    for field in content.as_marc21(parse(record)).tagged("041"):
        for part in field.parts("ad"):
            if lost.intersection(codes := content.language_codes(part)):
                part.element.text = "".join(code for code in codes if code not in lost)
                _remove([] if part.element.text else [part.element])
    for fixed in record.iterfind("*[@tag='008']"):
        if (text := fixed.text or "")[_LANGUAGE].lower() in lost:
            fixed.text = f"{text[: _LANGUAGE.start]}|||{text[_LANGUAGE.stop :]}"
    present = content.work_languages(content.as_marc21(parse(record)))
    if not left_out:  # the others were taken out of 008 or 041
        lost.update(before["language"])
    return [code for code in after.get("language", ()) if code not in present and code not in lost]


def _languages(name: str, fields: Fields) -> set[str]:
    texts = (text[_LANGUAGE] if name == "008" else text for text in fields[name])
    return {code for text in texts for code in content.language_codes(Subfield("a", text, NO_ELEMENT))}


def finish(before: Marc, kept: Container[Element]) -> None:
    """A twin loses what its field has lost, unless it gives a value that is kept. Empty fields go."""
    record = before.element
    for alternate in (field for field in before.fields if field.is_alternate):
        twins = [alternate.twin] if alternate.twin else before.tagged(alternate.tag)
        twins = [one for one in twins if not one.is_alternate]
        if twins and not any(part.element in kept for part in alternate.subfields):
            left = {
                code for one in twins if one.element.getparent() is record for code in _codes(one.element)
            }
            had = {part.code for one in twins for part in one.subfields if not is_qualifier(part.element)}
            _remove([part.element for part in alternate.subfields if not left or part.code in had - left])
    for kind, _, field in content.links(content.as_marc21(before)):
        if kind >= Kind.MANIFEST and any(part.element.getparent() is None for part in field.parts("3qxyz")):
            field.element.set("ind2", "2")  # without its label, it would pass for the item's page
    _remove([field.element for field in before.fields if not _codes(field.element)])
    if unimarc.is_unimarc(before) and not unimarc.is_unimarc(parse(record)):
        record.set("format", "UNIMARC")  # the fields that showed it have gone


def _codes(field: Element) -> set[str]:
    return {part.get("code") or "?" for part in field.iterchildren("*") if not is_qualifier(part)}
