"""Private parts in the JSON forms of MARC, and in the values of any JSON record or row."""

import re
from typing import Any

from haywain.metadata.privacy.in_xml import PRIVATE_NOTE, public_text
from haywain.metadata.privacy.rules import (
    DELIMITER,
    TAGS,
    UNREAD,
    WITH_NONPUBLIC_NOTE,
    Field,
    cuts_among,
    cuts_in,
    delimiter_in,
    field_in,
    is_public,
    public_places,
    subfields,
    with_only,
)

_JSON_SIGNS = (b"datafield", b"ind1", b"\\u001", b"audience=", b"shareable=", b"#30;")
_NAMES_A_TAG = re.compile(rf"(?:{'|'.join(TAGS)})(?<![0-9]{{4}})".encode()).search
_NAMES_A_NOTE = re.compile(rf"type=\W*{PRIVATE_NOTE}".encode()).search
# A key or heading such as 541, 5410_, 852$x, 8520_x, MARC 541, "541 Source" or "Note (852|x)".
_HEADING = re.compile(
    r"(?:.*[(\[])?(?i:(?:marc|tag|field|f)[ _]?)?([0-9]{3})(?:[ .]?([0-9_#\\])[0-9_#\\])?"
    rf"[ ._]*{DELIMITER}*([a-z])?(?:[)\]]|(?:\b|(?<=_))[ :-]+\D*)?"
).fullmatch
_FIRST_INDICATOR = ("ind1", "i1", "indicator1", "indicators", "ind")


def public_json(value: Any, raw: bytes) -> Any:
    """`value` was parsed from `raw`. It may hold a record as text, or MARC in one of its JSON forms."""
    is_suspect = any(map(raw.__contains__, _JSON_SIGNS)) or _NAMES_A_TAG(raw) or _NAMES_A_NOTE(raw)
    return _public_value(value) if is_suspect else value


def _public_value(value: Any) -> Any:
    if isinstance(value, str):
        return public_text(value)
    if isinstance(value, dict):
        if _json_field(value)[0].tag in TAGS:  # XML that became JSON has no array around a lone field
            return next(iter(_public_fields([value])), None)
        return {key: _public_value(member) for key, member in _public_members(value).items()}
    if not isinstance(value, list):
        return value
    if any(_array_field(one).tag in TAGS for one in value):
        value = _public_arrays(value)
    return [one if _json_field(one)[0].tag else _public_value(one) for one in _public_fields(value)]


def _public_members(members: dict[str, Any]) -> dict[str, Any]:
    """Where the keys are MARC's tags, as in Invenio's JSON and in spreadsheets of a catalogue."""
    keys, members = list(members), dict(members)
    named = [found.groups("") if (found := _HEADING(key)) else ("", "", "") for key in keys]
    values = [
        (key, code, one, _field_of(tag, one, first))
        for key, (tag, first, code) in zip(keys, named, strict=True)
        if tag in TAGS
        for one in (members[key] if isinstance(members[key], list) else [members[key]])
    ]
    cuts = dict(cuts_in(dict(enumerate(field for *_, field in values)), [tag for tag, _, _ in named]))
    public: dict[str, list[Any]] = {key: [] for key, *_ in values}
    for at, (key, code, one, field) in enumerate(values):
        if cuts.get(at) != []:
            public[key].append(_without_note(one, field, code))
    for key, kept in public.items():
        members[key] = kept if isinstance(members[key], list) else next(iter(kept), None)
        if not kept:
            del members[key]
    return members


def _field_of(tag: str, value: Any, first: str = "") -> Field:
    """Given its text or its object. `first` is the indicator that its key states."""
    own = _unprefixed(value)
    texts = (one for one in ([value] if isinstance(value, str) else own.values()) if isinstance(one, str))
    field = field_in(tag, next((one for one in texts if delimiter_in(one) in one), ""))
    if (name := next(filter(own.__contains__, _FIRST_INDICATOR), None)) is not None:
        stated = own[name]
        first = str(next(iter(stated), UNREAD) if isinstance(stated, list) else stated)[:1] or " "
        first = UNREAD if isinstance(stated, dict) else first
    parts = field.parts or [(code, str(text)) for code, text in own.items() if code == "6"]
    return Field(tag, first or field.indicator, parts)


def _without_note(value: Any, field: Field, code: str = "") -> Any:
    if (tag := field.link[0] if field.tag == "880" else field.tag) not in WITH_NONPUBLIC_NOTE:
        return value
    if isinstance(value, list):
        return [_without_note(one, field, code) for one in value]
    if isinstance(value, dict):
        own = str(_unprefixed(value).get("code", ""))
        return {
            key: one if one == own else _without_note(one, field, own or key) for key, one in value.items()
        }
    if not isinstance(value, str):
        return value
    if not is_public(tag, code, value):
        return ""
    delimiter = delimiter_in(value)
    return with_only(public_places(tag, subfields(value, delimiter)), value, delimiter)


def _array_field(value: Any) -> Field:
    """The form of Catmandu and MARC::Record is ["541", "0", " ", "a", "Gift"]."""
    if not (isinstance(value, list) and len(value) >= 5 and len(value) % 2 and isinstance(value[0], str)):
        return Field("", "", [])
    texts = list(map(str, value))
    return Field(texts[0], texts[1], list(zip(texts[3::2], texts[4::2], strict=True)))


def _public_arrays(members: list[Any]) -> list[Any]:
    fields, members = list(map(_array_field, members)), list(members)
    for at, kept in cuts_among(fields):
        if kept:
            members[at] = [*members[at][:3], *(text for one in kept for text in fields[at].parts[one])]
        else:
            del members[at]
    return members


def _public_fields(members: list[Any]) -> list[Any]:
    fields, members = list(map(_json_field, members)), list(members)
    for at, kept in cuts_among([field for field, _ in fields]):
        parts = fields[at][1]
        parts[:] = [parts[one] for one in kept] if parts else []
        if not kept:
            del members[at], fields[at]
    return [_without_note(one, field) for one, (field, _) in zip(members, fields, strict=True)]


def _json_field(value: Any) -> tuple[Field, list[Any]]:
    """And its list of subfields. The forms are {"541": {"ind1": …}} and {"tag": "541", "ind1": …}."""
    tag = ""
    if isinstance(value, dict) and len(value) == 1 and next(iter(value)).isdigit():
        [(tag, value)] = value.items()
    own = _unprefixed(value)
    tag = tag or str(own.get("tag") or own.get("marcTag") or "")
    has_indicator = any(map(own.__contains__, _FIRST_INDICATOR))
    if not (has_indicator or (tag in TAGS and own)):
        return Field("", "", []), []
    found = own.get("subfields") or own.get("subfield") or []
    parts = found if isinstance(found, list) else [found]
    pairs = [
        (one.pop("code", None) or one.pop("tag", None) or next(iter(one), ""), next(iter(one.values()), ""))
        for one in map(_unprefixed, parts)
    ]
    field = _field_of(tag, value)
    return field._replace(parts=[(str(code), str(text)) for code, text in pairs] or field.parts), parts


def _unprefixed(value: Any) -> dict[str, Any]:
    return {key.lstrip("@_-"): one for key, one in value.items()} if isinstance(value, dict) else {}
