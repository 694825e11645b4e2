"""The record's date as the key date of a MODS document that already has dates."""

from lxml import etree

from haywain.metadata.dates import from_coded, to_edtf
from haywain.metadata.edtf import is_edtf, overlaps
from haywain.metadata.mods import M
from haywain.metadata.mods_dates import DATES, ISO_ENCODINGS, work_dates
from haywain.metadata.mods_writer.markup import legal
from haywain.metadata.values import text_of
from haywain.xml import Element, local_name


def set_key_date(mods: Element, edtf: str | None) -> bool:
    """Mark the element that has this date, or add one of the same kind as the date that it was read from.

    False if no date in the document agrees with it.
    """
    for date in mods.iterfind(f"{M}originInfo/*[@keyDate]"):
        del date.attrib["keyDate"]
    if not edtf or not is_edtf(edtf):
        return False
    agreeing = [date for date in work_dates(mods) if overlaps(_reading(date), edtf)]
    if not agreeing:
        return False
    origin = next((date for date in agreeing if _reading(date) == edtf), agreeing[0])
    best = [date for date in agreeing if date.tag == origin.tag]
    key = next((date for date in best if text_of(date) == edtf and not date.get("point")), None)
    if key is None:
        key = etree.Element(best[0].tag, {"type": kind} if (kind := best[0].get("type")) else {})
        key.text = legal(edtf)
        best[0].addprevious(key)
    key.attrib.update({"encoding": "edtf", "keyDate": "yes"})
    return True


def remove_repeated_dates(mods: Element) -> None:
    """A source may give one year twice, as MARC does in its imprint and in 008."""
    seen = set()
    for origin in mods.findall(f"{M}originInfo"):
        for date in origin.findall("*"):
            if local_name(date) in DATES and not date.get("point") and not date.get("qualifier"):
                if (key := (date.tag, date.get("type"), date.text)) in seen:
                    origin.remove(date)
                seen.add(key)
        if not len(origin):
            mods.remove(origin)


def _reading(date: Element) -> str:
    text = text_of(date)
    if date.get("encoding") in ISO_ENCODINGS:
        return from_coded(text) or ""
    return (
        to_edtf(text.replace("u", "X") if date.get("encoding") == "marc" else text, c_is_copyright=True) or ""
    )
