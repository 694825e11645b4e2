"""Reading MARCXML: each subfield under its tag and code, as in `245a`, and the main ones by name too."""

import re
from collections.abc import Iterator

from haywain.metadata.dates import first_date, to_edtf
from haywain.metadata.dublin_core import doi_url
from haywain.metadata.text import field_name, one_line
from haywain.metadata.values import Value, text_of
from haywain.record import Record
from haywain.xml import Element, local_name

ROOTS = (
    "{http://www.loc.gov/MARC21/slim}record",
    "{info:lc/xmlns/marcxchange-v1}record",
)

# tag: field name, subfield codes, and what joins them
_NAMED = {
    **dict.fromkeys(("100", "110", "111"), ("creator", "abcdq", " ")),
    **dict.fromkeys(("700", "710", "711", "720"), ("contributor", "abcdq", " ")),
    **dict.fromkeys(("600", "610", "611", "630", "650", "651", "653"), ("subject", "abcdqtvxyz", " -- ")),
    **dict.fromkeys(("260", "264"), ("publisher", "b", " ")),
    "245": ("title", "abnp", " "),
    "520": ("description", "ab", " "),
}
# The full stop stays after an initial or a short abbreviation.
_PUNCTUATION = re.compile(r"(?:[,:;/=]|(?<=\w{3})\.|(?<=[\])])\.)$")


def values(marc: Element) -> Iterator[Value]:
    coded_language = None
    for field in marc.iterchildren("*"):
        tag = field_name(field.get("tag") or local_name(field))
        if not len(field):
            if text := field.text or "":
                yield Value(tag, text.strip(), field)
            if tag == "008" and text[35:38].isalpha():
                coded_language = Value("language", text[35:38], field, whole=field)
            continue
        for subfield in field.iterchildren("*"):
            if text := text_of(subfield):
                yield Value(tag + subfield.get("code", "").lower(), text, subfield)
        if tag == "041":
            for subfield in subfields(field, "a"):
                coded_language = None
                yield Value("language", text_of(subfield), subfield)
        elif tag in _NAMED and (parts := subfields(field, _NAMED[tag][1])):
            name, _, joint = _NAMED[tag]
            text = trim(joint.join(map(text_of, parts)))
            if name == "publisher":  # its field also holds the place and the date
                yield from (Value(name, trim(text_of(part)), part) for part in parts)
            else:
                yield Value(name, text, parts[0] if len(parts) == 1 else field, whole=field)
    if coded_language:
        yield coded_language


def summarise(record: Record, marc: Element) -> None:
    fields = record.fields
    if titles := fields.get("title"):
        record.title = one_line(titles[0])
    # In a catalogue record, "c1999" is a copyright date and not circa.
    stated = (
        re.sub(r"\b[cp](?=\d{4})", "", text)
        for name in ("264c", "260c", "269a")
        for text in fields.get(name, ())
    )
    record.date = first_date(stated) or _coded_date(control_field(marc, "008")) or record.date
    links = [field for field in marc.iterfind("{*}datafield[@tag='856']") if field.get("ind2") != "2"]
    urls = (text_of(url) for field in links for url in subfields(field, "u"))
    record.url = next(urls, None) or next(filter(None, map(doi_url, fields.get("024a", ()))), record.url)


def subfields(field: Element, codes: str) -> list[Element]:
    return [part for part in field.iterchildren("*") if (part.get("code") or "?") in codes and text_of(part)]


def control_field(marc: Element, tag: str) -> str:
    return marc.findtext(f"{{*}}controlfield[@tag='{tag}']", "")


def trim(text: str) -> str:
    """Without the punctuation that only leads to the next subfield."""
    return (text[:-1] if _PUNCTUATION.match(text, len(text) - 1) else text).strip()


def _coded_date(fixed: str) -> str | None:
    kind, first, second = fixed[6:7], fixed[7:11], fixed[11:15]
    if kind in ("b", "n"):  # before the Common Era, or unknown
        return None
    if kind in ("c", "d", "i", "k", "m", "q"):
        return to_edtf(f"{first}/{'..' if second == '9999' else second}") or to_edtf(first)
    return to_edtf(first)
