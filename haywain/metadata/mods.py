"""Reading MODS."""

from collections.abc import Iterator
from operator import itemgetter

from haywain.metadata.dates import to_edtf
from haywain.metadata.dublin_core import doi_url
from haywain.metadata.text import one_line
from haywain.metadata.values import XML_LANG, Value, leaves, name_of, text_of
from haywain.record import Record
from haywain.xml import Element, local_name

NAMESPACE = "http://www.loc.gov/mods/v3"
M = f"{{{NAMESPACE}}}"
ROOTS = (f"{M}mods",)

# A title within one of these is not the work's title, so their fields carry a prefix.
_PREFIXED = {f"{M}{name}" for name in ("relatedItem", "subject", "extension", "part")}
_PLAIN_NAMES = {"subject_topic": "subject", "languageterm": "language"}
_CREATORS = {"creator", "cre", "author", "aut", "artist", "art", "photographer", "pht", "composer", "cmp"}
_DATES = ("dateIssued", "dateCreated", "copyrightDate", "dateOther")
# In their order, each with what joins it to the one before.
_JOINTS = {"nonSort": "", "title": " ", "subTitle": ": ", "partNumber": ". ", "partName": ". "}
_TITLE_PARTS: dict[object, tuple[int, str]] = {M + tag: (n, _JOINTS[tag]) for n, tag in enumerate(_JOINTS)}
_MARKS = {"approximate": "ca. {}", "questionable": "{}?"}


def values(mods: Element) -> Iterator[Value]:
    language = mods.get(XML_LANG)
    for top in mods.iterchildren("*"):
        prefix = f"{name_of(top.tag)}_" if top.tag in _PREFIXED else ""
        if top.tag == f"{M}name" and (name := display_name(top)):
            parts = top.findall(f"{M}namePart")
            yield Value(agent_kind(top), name, parts[0] if len(parts) == 1 else top, whole=top)
        for value in leaves(top, language, attributes=_is_link):
            if prefix and value.element is not top:
                value.name = prefix + value.name
            bare, at, tag = value.name.partition("@")
            value.name = _PLAIN_NAMES.get(bare, bare) + at + tag
            yield value


def summarise(record: Record, mods: Element) -> None:
    title = main_title(mods)
    record.title = record.title if title is None else display_title(title)
    record.date = _date(mods) or record.date
    record.url = _url(mods) or record.url


def main_title(mods: Element) -> Element | None:
    titles = (info for info in mods.iterchildren(f"{M}titleInfo") if display_title(info))
    return min(
        titles, key=lambda info: (info.get("usage") != "primary", bool(info.get("type"))), default=None
    )


def display_title(info: Element) -> str:
    text = ""
    parts = [(_TITLE_PARTS[tag], text_of(part)) for part in info[:] if (tag := part.tag) in _TITLE_PARTS]
    for (_, joint), part in sorted(parts, key=itemgetter(0)):
        if not (text and part) or (joint == " " and text.endswith(("'", "’", "-"))):
            text += part
        else:
            text += (" " if text[-1] in ".,:;" else joint) + part
    return one_line(text)


def display_name(name: Element) -> str:
    order = {"family": 0, "given": 2, "termsOfAddress": 3, "date": 4}
    parts = sorted(name.iterchildren(f"{M}namePart"), key=lambda part: order.get(part.get("type", ""), 1))
    joined = ", ".join(text.rstrip(",") for text in map(text_of, parts) if text)
    return one_line(joined or text_of(name.find(f"{M}displayForm")))


def agent_kind(name: Element) -> str:
    """Dublin Core's word for this name."""
    roles = {text_of(term).lower().strip(".,") for term in name.iter(f"{M}roleTerm")} - {""}
    return "creator" if not roles or roles & _CREATORS else "contributor"


def _is_link(attribute: str) -> bool:
    return attribute.endswith(("}href", "valueURI", "}resource"))


def _date(mods: Element) -> str | None:
    """The key date, or else the first by kind. When a thing was scanned is not its date."""
    dates = [
        date
        for origin in mods.iterchildren(f"{M}originInfo")
        if "digiti" not in origin.get("eventType", "").lower()
        and "lectronic" not in origin.findtext(f"{M}edition", "")
        for date in origin
        if local_name(date) in _DATES
        and date.get("calendar", "gregorian").lower() == "gregorian"
        and text_of(date)
    ]
    dates.sort(key=lambda date: (date.get("keyDate") != "yes", _DATES.index(local_name(date))))
    for date in dates:
        if not (edtf := _point(date)):
            continue
        if not date.get("point"):
            return edtf
        points = {
            other.get("point"): _point(other)
            for other in reversed(dates)
            if other.tag == date.tag and other.getparent() is date.getparent()
        }
        start, end = points.get("start"), points.get("end")
        if start and end:
            return to_edtf(f"{start[:10]}/{end[:10]}")
        # A start without an end is often just the only date that a form offered.
        return start or to_edtf(f"../{edtf}")
    return None


def _point(date: Element) -> str | None:
    edtf = to_edtf(text_of(date))
    return edtf and (to_edtf(_MARKS.get(date.get("qualifier", ""), "{}").format(edtf)) or edtf)


def _url(mods: Element) -> str | None:
    urls = [url for url in mods.iterfind(f"{M}location/{M}url") if url.get("access") != "preview"]
    urls.sort(key=lambda url: (not url.get("usage"), url.get("access") != "object in context"))
    links = [
        text_of(each) for each in (*urls, *mods.iterchildren(f"{M}identifier")) if not each.get("invalid")
    ]
    web = (link for link in links if link.startswith(("http://", "https://")))
    return next(web, None) or next(filter(None, map(doi_url, links)), None)
