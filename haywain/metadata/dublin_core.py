"""Dublin Core, simple or qualified, and any format that we do not know: each value under its own name."""

import re

from haywain.metadata.dates import first_date
from haywain.metadata.text import add, one_line
from haywain.metadata.values import XML_LANG, leaves, name_of
from haywain.record import Fields, Record
from haywain.xml import Element

OAI_DC = "{http://www.openarchives.org/OAI/2.0/oai_dc/}dc"

# Where to look, best first.
_TITLES = ("title", "entry_title", "unittitle", "titl", "article-title", "appellationvalue")
_DATES = ("issued", "date.issued", "created", "date.created", "date", "year", "datecopyrighted", "available")
_URLS = ("identifier", "identifier.uri", "isshownat", "url", "doi")

_WEB = ("http://", "https://")
_FILES = (".pdf", ".jpg", ".jpeg", ".png", ".tif", ".zip", ".doc", ".docx", ".ps", ".mp3", ".mp4")
_DOI = re.compile(r"(?:doi: ?|info:doi/)?(10\.\d{4,9}/\S+)", re.IGNORECASE).fullmatch
_NAMES: dict[object, str] = {
    f"{{http://purl.org/dc/elements/1.1/}}{name}": name
    for name in (
        *("title", "creator", "subject", "description", "publisher", "contributor", "date", "type"),
        *("format", "identifier", "source", "language", "relation", "coverage", "rights"),
    )
}


def describe(record: Record, root: Element) -> None:
    fields = record.fields
    children = root[:]
    if not children or root.get(XML_LANG) or (root.tag != OAI_DC and (root.keys() or root.text)):
        children = [root]
    # Most of a large harvest is spent in this loop, so the plain case calls no function of ours.
    for child in children:
        name = _NAMES.get(child.tag)
        if name is None or len(child) or child.keys():
            _add_leaves(fields, child)
        elif (text := child.text) and (text := text.strip()):
            if name in fields:
                fields[name].append(text)
            else:
                fields[name] = [text]
    summarise(record)


def summarise(record: Record) -> None:
    """Choose the record's title, date and URL from among its fields."""
    fields = record.fields
    titles = fields.get("title") or _values(fields, _TITLES)
    if titles:
        record.title = one_line(titles[0])
    record.date = _date(fields) or record.date
    record.url = _page(fields.get("identifier", [])) or _any_url(fields) or record.url


def doi_url(text: str) -> str | None:
    doi = _DOI(text)
    return doi and f"https://doi.org/{doi[1].replace('#', '%23').replace('?', '%3F')}"


def _add_leaves(fields: Fields, element: Element) -> None:
    if element.keys() == [XML_LANG] and not len(element):
        add(fields, name_of(str(element.tag), element.get(XML_LANG)), element.text)
    else:
        for value in leaves(element):
            add(fields, value.name, value.text)


def _values(fields: Fields, names: tuple[str, ...]) -> list[str]:
    """The values of these fields in turn, in any language."""
    found = [(name.partition("@")[0], values) for name, values in fields.items()]
    found = sorted((pair for pair in found if pair[0] in names), key=lambda pair: names.index(pair[0]))
    return [value for _, values in found for value in values]


def _date(fields: Fields) -> str | None:
    dates = fields.get("date")
    if not dates or not fields.keys().isdisjoint(_DATES[:4]):
        dates = _values(fields, _DATES)
    if len(dates) > 1:
        # DSpace puts the moments of deposit before the date of the work. Only they have a time.
        dates = [date for date in dates if date[10:11] != "T" or ":" not in date] or dates
    return first_date(dates)


def _page(values: list[str]) -> str | None:
    for value in values:
        if value.startswith(_WEB) and not value.lower().endswith(_FILES):
            return value.split(None, 1)[0] if "\n" in value else value
    return None


def _any_url(fields: Fields) -> str | None:
    values = _values(fields, _URLS)
    files = [value for value in values if value.startswith(_WEB)]
    # EPrints gives a file as identifier, and the page that holds it as a relation.
    holders = [page for page in fields.get("relation", ()) if files and files[0].startswith(page)]
    return (
        _page(values + holders) or next(iter(files), None) or next(filter(None, map(doi_url, values)), None)
    )
