"""DSpace's three ways of writing Dublin Core with the field's name in an attribute: EPDCX, DIM and xoai."""

from collections.abc import Callable, Iterator

from haywain.metadata.dates import first_date
from haywain.metadata.summary import in_any_language, summarise
from haywain.metadata.text import add, field_name
from haywain.metadata.values import XML_LANG, text_of
from haywain.record import Record
from haywain.xml import Element

Statements = Iterator[tuple[str, str]]

_EPDCX = "{http://purl.org/eprint/epdcx/2006-11-16/}"


def describe(record: Record, root: Element) -> None:
    for name, text in _READERS[str(root.tag)](root):
        add(record.fields, name, text)
    summarise(record)
    if str(root.tag).startswith(_EPDCX):  # in this profile, `available` is the date of publication
        record.date = record.date or first_date(in_any_language(record.fields).get("available", ()))


def _epdcx(root: Element) -> Statements:
    for statement in root.iter(f"{_EPDCX}statement"):
        name = statement.get(f"{_EPDCX}propertyURI", "").replace("#", "/").rpartition("/")[2]
        for string in statement.iterchildren(f"{_EPDCX}valueString"):
            yield field_name(name, string.get(XML_LANG)), text_of(string)
        yield field_name(name), statement.get(f"{_EPDCX}valueURI", "")


def _dim(root: Element) -> Statements:
    for field in root.iter("{*}field"):
        path = [field.get(key, "") for key in ("mdschema", "element", "qualifier")]
        yield _name(path, field.get("lang")), text_of(field)
        yield _name([*path, "authority"]), field.get("authority", "")


def _xoai(root: Element) -> Statements:
    for field in root.iter("{*}field"):
        path = [parent.get("name", "") for parent in field.iterancestors("{*}element")][::-1]
        part = field.get("name", "")
        if part not in ("value", "authority", "confidence") or len(path) < 3:
            yield _name([*path, part]), text_of(field)
        elif part == "value":  # the innermost element names the language
            yield _name(path[:-1], path[-1]), text_of(field)
        elif part == "authority":  # as in DIM, without DSpace's confidence in the match
            yield _name([*path[:-1], part]), text_of(field)
    for bundle in root.iterfind("*[@name='bundles']/*"):
        if text_of(bundle.find("{*}field[@name='name']")) == "THUMBNAIL":
            yield "thumbnail", text_of(bundle.find(".//{*}field[@name='url']"))


def _name(path: list[str], language: str | None = None) -> str:
    return field_name(".".join(filter(None, path)).removeprefix("dc."), language)


_READERS: dict[str, Callable[[Element], Statements]] = {
    f"{_EPDCX}descriptionSet": _epdcx,
    "{http://www.dspace.org/xmlns/dspace/dim}dim": _dim,
    "{http://www.lyncode.com/xoai}metadata": _xoai,
}
ROOTS = tuple(_READERS)
