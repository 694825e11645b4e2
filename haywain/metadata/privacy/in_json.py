"""Private parts in the JSON forms of MARC, and in the values of any JSON record or row."""

import re
from typing import Any

from haywain.metadata.privacy.in_xml import PRIVATE_NOTE, public_text
from haywain.metadata.privacy.rules import (
    TAGS,
    WITH_NONPUBLIC_NOTE,
    Field,
    cuts_among,
    cuts_in,
    is_public,
    public_places,
    subfields,
    with_only,
)

_JSON_SIGNS = (b"datafield", b"ind1", b"\\u001", b"audience=", b"shareable=", b"#30;")
_NAMES_A_TAG = re.compile(rf"""["=](?:{"|".join(TAGS)})""".encode()).search
_NAMES_A_NOTE = re.compile(rf"type=\W*{PRIVATE_NOTE}".encode()).search
# A key or heading such as 541, 5410_, 852$x or 8520_x.
_HEADING = re.compile(r"([0-9]{3})(?:[ .]?([0-9_#\\])[0-9_#\\])?[ ._]*\$*([a-z])?").fullmatch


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
    suspects = {at: Field(tag, first, []) for at, (tag, first, _) in enumerate(named) if tag in TAGS}
    closed = dict(cuts_in(suspects, [tag for tag, _, _ in named]))
    for at, field in suspects.items():
        if at in closed:
            del members[keys[at]]
        elif field.tag in WITH_NONPUBLIC_NOTE:
            members[keys[at]] = _without_note(members[keys[at]], field.tag, named[at][2])
    return members


def _without_note(value: Any, tag: str, code: str) -> Any:
    if isinstance(value, list):
        return [_without_note(one, tag, code) for one in value]
    if isinstance(value, dict):
        return {key: _without_note(one, tag, key) for key, one in value.items()}
    if not isinstance(value, str):
        return value
    if not is_public(tag, code, value):
        return ""
    return with_only(public_places(tag, subfields(value, "$")), value, "$")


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
        parts[:] = [parts[one] for one in kept]
        if not kept:
            del members[at]
    return members


def _json_field(value: Any) -> tuple[Field, list[Any]]:
    """And its list of subfields. The forms are {"541": {"ind1": …}} and {"tag": "541", "ind1": …}."""
    tag = ""
    if isinstance(value, dict) and len(value) == 1 and next(iter(value)).isdigit():
        [(tag, value)] = value.items()
    own = _unprefixed(value)
    if "ind1" not in own:
        return Field("", "", []), []
    found = own.get("subfields") or own.get("subfield") or []
    parts = found if isinstance(found, list) else [found]
    pairs = [
        (one.pop("code", None) or one.pop("tag", None) or next(iter(one), ""), next(iter(one.values()), ""))
        for one in map(_unprefixed, parts)
    ]
    tag = tag or str(own.get("tag") or own.get("marcTag") or "")
    return Field(tag, str(own["ind1"]), [(str(code), str(text)) for code, text in pairs]), parts


def _unprefixed(value: Any) -> dict[str, Any]:
    return {key.lstrip("@_-"): one for key, one in value.items()} if isinstance(value, dict) else {}
