"""Removes what MARC 21, MODS or EAD marks as not for the public, before anything is made from a record."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from lxml import etree

from haywain import xml
from haywain.errors import Unreadable
from haywain.metadata.addresses import Kind, labelled_kind
from haywain.metadata.marc.iso2709 import SUBFIELD, Decoded
from haywain.xml import Element

# A first indicator of 0 means "private". For the local note 590, that is OCLC's definition.
_MAY_BE_PRIVATE = frozenset(["361", "541", "542", "561", "583", "590"])
# Subfield x is a "nonpublic note".
_WITH_NONPUBLIC_NOTE = frozenset(
    map(str, [361, 526, 583, 852, 856, 857, *range(863, 869), *range(876, 879), 885])
)
_TAGS = _MAY_BE_PRIVATE | _WITH_NONPUBLIC_NOTE | {"880"}
_MAY_BE_UNSHAREABLE = ("{*}abstract", "{*}tableOfContents")

_SUSPECTS = etree.XPath(
    "descendant-or-self::*[@audience or text()[contains(., '<') or contains(., '$') or contains(., '#30;')]]"
)
_JSON_SIGNS = (b"datafield", b"ind1", b"\\u001", b"audience=", b"shareable=", b"#30;")
_NAMES_A_TAG = re.compile(rf"""["=](?:{"|".join(_TAGS)})""".encode()).search
_MARKUP = re.compile(r"<[^<>]*(?:datafield|audience=|shareable=)").search
_MAY_BE_MARKED = re.compile(
    rf"""(?i)(?:tag|audience|shareable)=\W*(?:{"|".join(_TAGS)}|internal|no)"""
).search
_DIRECTORY = re.compile(r"[0-9]{5}.{19}((?:\w{3}[0-9]{9})+)\x1e").search  # of ISO 2709
_MNEMONIC = re.compile(r"(?<!\S)(?==(?:[0-9]{3}|LDR)  )").split  # before each field, as MarcEdit writes it
# A key or heading such as 541, 5410_, 852$x or 8520_x.
_HEADING = re.compile(r"([0-9]{3})(?:[ .]?([0-9_#\\])[0-9_#\\])?[ ._]*\$*([a-z])?").fullmatch


class _Field(NamedTuple):
    """Of MARC, in any syntax."""

    tag: str
    indicator: str  # the first
    parts: list[tuple[str, str]]  # code and text

    @property
    def link(self) -> list[str]:
        """The tag of its twin in another script, and the number that the two share."""
        text = next((text for code, text in self.parts if code == "6"), "")
        return [*re.findall("[0-9]+", text), "", ""][:2]


def without_private(record: Decoded) -> Decoded:
    if _TAGS.isdisjoint(record.tags):
        return record
    suspects = {
        at: _Field(tag, text[:1], _subfields(text, SUBFIELD))
        for at, (tag, text) in enumerate(zip(record.tags, record.fields, strict=True))
        if tag in _TAGS
    }
    tags, fields = list(record.tags), list(record.fields)
    for at, kept in _cuts(suspects, record.tags):
        if kept:
            fields[at] = _with_only(kept, fields[at], SUBFIELD)
        else:
            del tags[at], fields[at]
    return record._replace(tags=tags, fields=fields)


def remove_private(root: Element) -> None:
    """From each MARCXML and MODS record in the tree."""
    for part in [one for one in root.iter(*_MAY_BE_UNSHAREABLE) if one.get("shareable")]:
        if part.get("shareable", "").strip().lower() == "no" and (parent := part.getparent()) is not None:
            parent.remove(part)
    for record in {one.getparent() for one in root.iter("{*}datafield") if one.get("tag") in _TAGS}:
        if record is None:
            continue
        fields = record[:]
        tags = [one.get("tag") or "" for one in fields]
        suspects = {
            at: _Field(tag, one.get("ind1", ""), [(part.get("code") or "", part.text or "") for part in one])
            for at, (tag, one) in enumerate(zip(tags, fields, strict=True))
            if tag in _TAGS
        }
        for at, kept in _cuts(suspects, tags):
            fields[at][:] = [fields[at][one] for one in kept]
            if not kept:
                record.remove(fields[at])


def is_internal(element: Element) -> bool:
    """Whether EAD's `audience` closes all that it describes."""
    return any(map(_says_internal, (element, *element.iterancestors(), *element.iterchildren("{*}archdesc"))))


def remove_all_private(root: Element) -> None:
    """For XML of any format, which may have EAD's marks, and may hold a record as elements or as text."""
    remove_private(root)
    if is_internal(root):
        root.clear(keep_tail=True)
    for one in _SUSPECTS(root):
        one.text = one.text and _public_text(one.text)
        if _says_internal(one):
            # Many finding aids mark their whole header so, though its eadid is their public address.
            kept = one.findall("{*}eadid")
            one.clear(keep_tail=True)
            one.extend(kept)


def public_json(value: Any, raw: bytes) -> Any:
    """`value` was parsed from `raw`. It may hold a record as text, or MARC in one of its JSON forms."""
    return _public_value(value) if any(map(raw.__contains__, _JSON_SIGNS)) or _NAMES_A_TAG(raw) else value


def _public_value(value: Any) -> Any:
    if isinstance(value, str):
        return _public_text(value)
    if isinstance(value, dict):
        if _json_field(value)[0].tag in _TAGS:  # XML that became JSON has no array around a lone field
            return next(iter(_public_fields([value])), None)
        return {key: _public_value(member) for key, member in _public_members(value).items()}
    if not isinstance(value, list):
        return value
    if any(_array_field(one).tag in _TAGS for one in value):
        return _public_arrays(value)
    return [one if _json_field(one)[0].tag else _public_value(one) for one in _public_fields(value)]


def _public_members(members: dict[str, Any]) -> dict[str, Any]:
    """Where the keys are MARC's tags, as in Invenio's JSON and in spreadsheets of a catalogue."""
    keys, members = list(members), dict(members)
    named = [found.groups("") if (found := _HEADING(key)) else ("", "", "") for key in keys]
    suspects = {at: _Field(tag, first, []) for at, (tag, first, _) in enumerate(named) if tag in _TAGS}
    closed = dict(_cuts(suspects, [tag for tag, _, _ in named]))
    for at, field in suspects.items():
        if at in closed:
            del members[keys[at]]
        elif field.tag in _WITH_NONPUBLIC_NOTE:
            members[keys[at]] = _without_note(members[keys[at]], field.tag, named[at][2])
    return members


def _without_note(value: Any, tag: str, code: str) -> Any:
    if isinstance(value, list):
        return [_without_note(one, tag, code) for one in value]
    if isinstance(value, dict):
        return {key: _without_note(one, tag, key) for key, one in value.items()}
    if not isinstance(value, str):
        return value
    if not _is_public(tag, code, value):
        return ""
    return _with_only(_public_places(tag, _subfields(value, "$")), value, "$")


def _array_field(value: Any) -> _Field:
    """The form of Catmandu and MARC::Record is ["541", "0", " ", "a", "Gift"]."""
    if not (isinstance(value, list) and len(value) >= 5 and len(value) % 2 and isinstance(value[0], str)):
        return _Field("", "", [])
    texts = list(map(str, value))
    return _Field(texts[0], texts[1], list(zip(texts[3::2], texts[4::2], strict=True)))


def _public_arrays(members: list[Any]) -> list[Any]:
    fields, members = list(map(_array_field, members)), list(members)
    for at, kept in _cuts_among(fields):
        if kept:
            members[at] = [*members[at][:3], *(text for one in kept for text in fields[at].parts[one])]
        else:
            del members[at]
    return members


def _public_mnemonic(text: str) -> str:
    lines = _MNEMONIC(text)
    fields = [_Field(line[1:4], line[6:7], _subfields(line, "$")) for line in lines]
    for at, kept in _cuts_among([_Field("", "", []), *fields[1:]]):
        line = lines[at].rstrip()
        lines[at] = _with_only(kept, line, "$") + lines[at][len(line) :] if kept else ""
    return "".join(lines)


def _public_fields(members: list[Any]) -> list[Any]:
    fields, members = list(map(_json_field, members)), list(members)
    for at, kept in _cuts_among([field for field, _ in fields]):
        parts = fields[at][1]
        parts[:] = [parts[one] for one in kept]
        if not kept:
            del members[at]
    return members


def _json_field(value: Any) -> tuple[_Field, list[Any]]:
    """And its list of subfields. The forms are {"541": {"ind1": …}} and {"tag": "541", "ind1": …}."""
    tag = ""
    if isinstance(value, dict) and len(value) == 1 and next(iter(value)).isdigit():
        [(tag, value)] = value.items()
    own = _unprefixed(value)
    if "ind1" not in own:
        return _Field("", "", []), []
    found = own.get("subfields") or own.get("subfield") or []
    parts = found if isinstance(found, list) else [found]
    pairs = [
        (one.pop("code", None) or one.pop("tag", None) or next(iter(one), ""), next(iter(one.values()), ""))
        for one in map(_unprefixed, parts)
    ]
    tag = tag or str(own.get("tag") or own.get("marcTag") or "")
    return _Field(tag, str(own["ind1"]), [(str(code), str(text)) for code, text in pairs]), parts


def _unprefixed(value: Any) -> dict[str, Any]:
    return {key.lstrip("@_-"): one for key, one in value.items()} if isinstance(value, dict) else {}


def _public_text(text: str) -> str:
    """A record that may have private parts, and cannot be taken apart, is left out whole."""
    binary = text.replace("#30;", "\x1e")  # as SolrMarc stores it for VuFind
    if "\x1e" in binary and (directory := _DIRECTORY(binary)):
        return text if _TAGS.isdisjoint(re.findall("(...).{9}", directory[1])) else ""
    if "$" in text:
        text = _public_mnemonic(text)
    if not ("<" in text and _MARKUP(text) and _MAY_BE_MARKED(text)):
        return text
    try:
        root = xml.parse(re.sub(r"^\s*<\?xml[^>]*>", "", text).strip())
    except Unreadable:
        return ""
    remove_all_private(root)
    return etree.tostring(root, encoding="unicode")


def _says_internal(element: Element) -> bool:
    return element.get("audience", "").strip().lower() == "internal"


def _subfields(text: str, delimiter: str) -> list[tuple[str, str]]:
    return [(part[:1], part[1:]) for part in text.split(delimiter)[1:]]


def _with_only(kept: list[int], text: str, delimiter: str) -> str:
    """The text of a field, with the subfields at these places."""
    start, *parts = text.split(delimiter)
    return delimiter.join([start, *(parts[one] for one in kept)])


def _cuts_among(fields: list[_Field]) -> list[tuple[int, list[int]]]:
    suspects = {at: field for at, field in enumerate(fields) if field.tag in _TAGS}
    return _cuts(suspects, [field.tag for field in fields])


def _cuts(fields: dict[int, _Field], tags: Sequence[str]) -> list[tuple[int, list[int]]]:
    """The place of each field that has private parts, last first, with the places of its other subfields."""
    is_unimarc = "200" in tags and "245" not in tags  # where 541 is a translated title
    marked = frozenset() if is_unimarc else _MAY_BE_PRIVATE
    closed = {one.tag for one in fields.values() if one.tag in marked and one.indicator == "0"}
    cuts = []
    for at, field in reversed(fields.items()):
        tag = field.link[0] if field.tag == "880" else field.tag
        is_private = tag in marked and field.indicator == "0"
        if field.tag == "880" and tag in closed:  # its own indicator is often left blank
            twins = (one for one in fields.values() if one.tag == tag and one.link[1] == field.link[1])
            is_private |= all(one.indicator == "0" for one in twins)
        if is_private:
            cuts.append((at, list[int]()))
        elif tag in _WITH_NONPUBLIC_NOTE:
            kept = _public_places(tag, field.parts)
            cuts += [(at, kept)] if len(kept) < len(field.parts) else []
    return cuts


def _public_places(tag: str, parts: list[tuple[str, str]]) -> list[int]:
    return [place for place, part in enumerate(parts) if _is_public(tag, *part)]


def _is_public(tag: str, code: str, text: str) -> bool:
    """Many catalogues put the kind of a link in 856 $x, as in "Thumbnail" or "Inhaltsverzeichnis"."""
    if code != "x":
        return True
    is_label = tag == "856" and 0 < len(text.split()) <= 3
    return is_label and labelled_kind("https://example.org/", [text]) is not Kind.UNSURE
