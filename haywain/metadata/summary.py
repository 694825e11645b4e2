"""Choosing a record's title, date, URL and thumbnail from fields with the names of Dublin Core."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, filterfalse

from haywain.metadata.addresses import (
    FIELD_NAMES,
    Kind,
    best_url,
    classified,
    has_item_number,
    is_other_than_image,
    is_page,
    is_site_root,
    kind_of,
    may_be_image,
)
from haywain.metadata.date_agreement import agreed, reader_for
from haywain.metadata.date_kinds import (
    best_reading,
    copy_dates,
    copy_events,
    deposit_dates,
    late_makings,
    names_copying,
    names_other_event,
)
from haywain.metadata.dates import to_edtf
from haywain.metadata.edtf import year_range
from haywain.metadata.links import is_web, split_links
from haywain.metadata.text import add, is_no_value, one_line, split_names, without_html, without_markup
from haywain.record import Fields, Record

# Where to look, best first.
_TITLES = ("title", "entry_title", "unittitle", "titl", "article-title")
_ISSUED = ("issued", "date.issued", "dateissued", "date_issued", "dateofissue", "dateofissued")
_PUBLISHED = ("date.published", "date.publication")
_CREATED = ("created", "date.created", "date.creation", "date.original")
_DATES = (*_ISSUED, *_PUBLISHED, *_CREATED, "date", "publicationdate", "publication_date", "year")
_DATES_OR_COPYRIGHT = (*_DATES, "datecopyrighted", "date.copyright")
_DEPOSITS = ("date.accessioned", "date.available")
_HOSTS = ("ispartof", "relation.ispartof")
_URLS = ("identifier.uri", "identifier", "identifier.url", "url", "doi", "identifier.doi")

_SIMPLE_LINKS = ("identifier", "relation", "description")  # where simple Dublin Core may have a thumbnail

# Repositories let depositors type HTML into these, and pass it on escaped.
_TYPED: dict[str, Callable[[str], list[str]]] = {
    **dict.fromkeys(("title", "alternative"), lambda text: [without_markup(text)]),
    **dict.fromkeys(("creator", "contributor"), split_names),
    **dict.fromkeys(("description", "abstract"), lambda text: [without_html(text)]),
}
_TYPED_FIELD = re.compile(rf"({'|'.join(_TYPED)})(?:[.@]|$)").match
_WEB = ("http://", "https://")
_DAY = len("YYYY-MM-DD")
_HANDLE = re.compile(r"hdl\.handle\.net/|/handle/").search
_EPRINTS_PAGE = re.compile(r"https?://\S+/\d+/").fullmatch
_EPRINTS_FILE = re.compile(r"\d+/[^/]+").fullmatch  # after the page's address


def summarise(record: Record, coded: Mapping[str, str | None] | None = None) -> None:
    """`coded` has the EDTF of any texts that the format gave as coded dates."""
    for name, texts in record.fields.items():
        if typed := _TYPED_FIELD(name):
            texts[:] = chain.from_iterable(map(_TYPED[typed[1]], texts))
    fields = in_any_language(record.fields)
    if titles := [*filterfalse(is_no_value, _values(fields, _TITLES))]:
        record.title = one_line(titles[0])
    dates = _values(fields, _DATES_OR_COPYRIGHT)
    deposits = deposit_dates(dates, _values(fields, _DEPOSITS))
    if len(dates) > 1:
        deposits |= copy_dates([text for text in dates if text not in deposits], copy_events(fields))
        deposits |= late_makings(_values(fields, _CREATED), [text for text in dates if text not in deposits])
    stated = (fields[name] for name in _DATES_OR_COPYRIGHT if name in fields)
    kinds = (work_dates([text for text in texts if text not in deposits], fields) for texts in stated)
    read, known = reader_for(record.fields), coded or {}
    readings = (agreed(texts, lambda text: known.get(text) or read(text)) for texts in kinds)
    record.date = best_reading(chain.from_iterable(readings)) or record.date
    # Europeana's ESE and EDM say what each address is.
    page = best_url(classified(fields["isshownat"])) if "isshownat" in fields else None
    hosts = _values(fields, _HOSTS)
    own = [text for text in _values(fields, _URLS) if text not in hosts]
    page = page or _url(record.id, own, fields.get("relation", []))
    record.url = page or next(filter(is_web, fields.get("isshownby", ())), record.url)
    if "isshownat" in fields or "isshownby" in fields:
        for url in filter(is_web, fields.get("preview") or fields.get("object", [])):
            if not is_other_than_image(url):
                _add_once(record.fields, "thumbnail", url)
    for name, texts in list(fields.items()):
        for text in texts:
            if "://" in text and (may_be_image(text) or may_be_image(name)):
                _add_image(record.fields, name, text)


def summarise_simple(record: Record) -> None:
    """For the fifteen plain elements, which need fewer look-ups. This is the hot path of a large harvest."""
    fields = record.fields
    for name, clean in _TYPED.items():
        for text in fields.get(name, ()):
            if "<" in text or "&" in text or "\x9c" in text:
                fields[name] = [*chain.from_iterable(map(clean, fields[name]))]
                break
    for title in fields.get("title", ()):
        if title[0] not in "(:" or not is_no_value(title):
            record.title = one_line(title)
            break
    if dates := fields.get("date"):
        is_plain = len(dates) == 1 and len(dates[0]) <= _DAY
        date = to_edtf(dates[0]) if is_plain else best_reading(agreed(work_dates(dates, fields)))
        record.date = date or record.date
    record.url = url = _url(record.id, fields.get("identifier", ()), fields.get("relation", ())) or record.url
    for name in _SIMPLE_LINKS:
        for text in fields.get(name, ()):
            if text is not url and "://" in text and may_be_image(text):
                _add_image(fields, name, text)


def in_any_language(fields: Fields) -> Fields:
    """The fields without their language tags. Untagged values come first."""
    merged = fields.copy()
    for tagged, texts in fields.items():
        if "@" in tagged:
            name = tagged.partition("@")[0]
            merged[name] = merged.get(name, []) + texts
            del merged[tagged]
    return merged


def _values(fields: Fields, names: tuple[str, ...]) -> list[str]:
    return [value for name in names if name in fields for value in fields[name]]


def work_dates(texts: list[str], fields: Fields) -> list[str]:
    """DSpace lists the moments of deposit, and the end of any embargo, among the dates of the work."""
    days, moments = [], []
    for text in texts:
        if text[10:11] == "T" and ":" in text:
            moments.append(text)
        elif len(text) <= _DAY or not names_other_event(text):
            days.append(text)
    if len(days) > 1 and len(days) + len(moments) < len(texts):
        copies = copy_dates(days, filter(names_copying, texts))
        days = [text for text in days if text not in copies]
    # The day on which an embargo ends stands in place of the second moment.
    if len(moments) == 1 and _is_deposit(moments[0], fields):
        days = [text for text in days if not (to_edtf(text) == text > moments[0] and len(text) == _DAY)]
    # An embargo ends after the work is made, and arXiv lists the day of each version.
    if len(days) > 1 and (moments or any("arxiv.org/abs/" in url for url in fields.get("identifier", ()))):
        years = {text: year_range(to_edtf(text) or "")[0] for text in days}
        first = min(filter(years.get, days), key=lambda text: years[text] or 0, default=None)
        return [text for text in days if not years[text]] + ([first] if first else [])
    deposit = min((moment for moment in moments if _is_deposit(moment, fields)), default=None)
    return days or [one for one in moments if not _is_deposit(one, fields) and (not deposit or one < deposit)]


def _is_deposit(moment: str, fields: Fields) -> bool:
    """A time on the hour is a day in some time zone. Any other, in DSpace, is that of the deposit."""
    if moment[13:19] == ":00:00":
        return False
    return fields.get("date", []).count(moment) > 1 or any(map(_HANDLE, _values(fields, _URLS)))


def _url(record_id: str, identifiers: Sequence[str], relations: Sequence[str]) -> str | None:
    urls = []
    for text in identifiers:  # quicker than a comprehension, for one or two values
        if text.startswith(_WEB):
            if "\n" in text or " " in text or ";" in text or text.count("://") > 1:
                urls += split_links(text)
            else:
                urls.append(text)
    if len(urls) > 1 or relations:
        # The provider's own page ends as the OAI identifier does.
        ending = "/" + record_id.rpartition(":")[2]
        for relation in relations:
            if relation[-1] == "/" and _is_eprints_page(relation, ending, urls):
                return relation
        for url in urls[1:]:
            if url.endswith(ending) and is_page(url):
                return url
        if len(urls) > 1:  # a handle is the item's own, and the rest may be anything
            urls.sort(key=lambda url: (not _HANDLE(url), not has_item_number(url)))
    for url in urls:
        if is_page(url):
            return url
    found = classified([*urls, *(text for text in identifiers if not text.startswith(_WEB))])
    files = [url for kind, url in found if kind is Kind.FILE]
    pages = (relation for relation in relations if relation.startswith(_WEB) and _holds(relation, files))
    return next(pages, None) or best_url(found)


def _is_eprints_page(relation: str, ending: str, urls: list[str]) -> bool:
    """EPrints gives the item's page as a relation, and its files and the publisher's DOI as identifiers."""
    if not _EPRINTS_PAGE(relation):
        return False
    documents = (url.removeprefix(relation) for url in urls if url.startswith(relation))
    return relation[:-1].endswith(ending) or any(map(_EPRINTS_FILE, documents))


def _holds(relation: str, files: list[str]) -> bool:
    """Whether a related page is that of the item itself, in a record that names no other."""
    folder = relation.rstrip("/") + "/"
    holds_file = any(url.startswith(folder) for url in files)
    return "/id/eprint/" in folder or (holds_file and not is_site_root(relation))


def _add_image(fields: Fields, name: str, text: str) -> None:
    """A thumbnail or IIIF manifest may be in any field: Digital Commons puts it in `description`."""
    label, _, url = text.rpartition(" ")  # Gallica labels its links, as in "vignette : https://…"
    is_link = url.startswith(_WEB) and (not label or (len(label) < 20 and label.endswith(":")))
    if is_link and (kind := kind_of(url, label or name)) in FIELD_NAMES:
        _add_once(fields, FIELD_NAMES[kind], url)


def _add_once(fields: Fields, name: str, url: str) -> None:
    if url not in fields.get(name, ()):
        add(fields, name, url)
