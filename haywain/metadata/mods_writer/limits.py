"""What limits a text, such as the scope of a licence. Without that, the same text would claim more."""

from haywain.metadata.addresses import Kind, kind_of, may_name_another_thing
from haywain.metadata.date_kinds import names_other_event
from haywain.metadata.marc import content
from haywain.metadata.marc.fields import Marc
from haywain.metadata.mods import M, kind_of_url
from haywain.metadata.mods_writer import marc_edits
from haywain.metadata.rights_agreement import is_scope
from haywain.metadata.values import Value
from haywain.xml import Element, local_name

WITHHELD = "Related material"  # for a label that was taken out, and that limited what it labels
_MARKS = {Kind.THUMBNAIL: ("access", "preview"), Kind.MANIFEST: ("note", "iiifManifest")}
_MODS_QUALIFIERS = {"type", "authority", "authorityURI", "typeURI", "eventType", "objectPart", "source"}
_MODS_QUALIFIERS |= {"unit", "script", "transliteration", "calendar", "altRepGroup", "nameTitleGroup"}


def only_qualifies(value: Value) -> bool:
    """Without these, the value beside them would mean something else."""
    if not value.attribute:
        return local_name(value.element) == "roleTerm" or marc_edits.is_qualifier(value.element)
    if str(value.element.tag).startswith(M):
        return value.attribute in _MODS_QUALIFIERS
    return value.attribute.endswith(("Type", "Scheme"))


def is_limit(value: Value) -> bool:
    """Whether it is a label that says what a licence, an address, an identifier or a date is of."""
    element, name = value.element, local_name(value.element)
    if not value.attribute:
        return element.get("code") == "3" and marc_edits.states_rights(element) and is_scope(value.text)
    if value.attribute not in ("displayLabel", "note", "type", "eventType"):
        return False
    if name == "url":
        return kind_of_url(element) > max(Kind.UNSURE, kind_of(element.text or ""))
    if name == "identifier":
        return may_name_another_thing(value.text)
    if name == "originInfo" or "date" in name.lower():
        return bool(names_other_event(value.text))
    return name == "accessCondition" and is_scope(value.text)


def withhold(limit: Value) -> None:
    element = limit.element
    if limit.attribute is None:
        element.text = WITHHELD
    elif element.tag == f"{M}url" and (mark := _MARKS.get(kind_of_url(element))):
        del element.attrib[limit.attribute]
        element.set(*mark)
    else:
        element.set(limit.attribute, WITHHELD)


def is_limited(value: Value, marc: Marc | None) -> bool:
    """Whether a plain text in its field would claim more than it does."""
    if only_qualifies(value) or is_limit(value):
        return True
    if marc:
        return _is_limited_in_marc(value, marc)
    around = [value.element, *value.element.iterancestors()]
    labels = (Value("", str(text), each, str(key)) for each in around for key, text in each.items())
    return any(map(_has_narrow_kind, around)) or any(map(is_limit, labels))


def _has_narrow_kind(element: Element) -> bool:
    if element.tag == f"{M}url":
        return kind_of_url(element) > kind_of(element.text or "")
    if element.tag == f"{M}accessCondition":
        return "restrict" in element.get("type", "").lower()
    is_other_event = element.get("eventType", "publication") != "publication"
    return is_other_event or bool(element.get("invalid") or element.get("dateType"))


def _is_limited_in_marc(value: Value, marc: Marc) -> bool:
    part = value.element
    field = next((field for field in marc.fields if field.element is part.getparent()), None)
    if field is None or not (value.name[0].isdigit() or value.name == "rights"):
        return False
    if marc_edits.states_rights(part):
        return field.has("35")
    if field.tag == "856":
        return any(url.element is part and kind > kind_of(url.text) for kind, url, _ in content.links(marc))
    if field.tag == "264":  # a new one is of the kind that all have
        return len({other.second for other in marc.tagged("264")}) > 1
    is_no_creator = field.tag in ("100", "110", "111") and not content.is_main_entry(field)
    return marc_edits.is_head(part) and (is_no_creator or content.is_related_work(field))
