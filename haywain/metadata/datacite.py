"""Reading DataCite, and OpenAIRE's profile of it. Source: the DataCite Metadata Schema 4."""

from collections.abc import Iterator

from haywain.metadata.addresses import FIELD_NAMES, Kind, best_url, classified, kind_of
from haywain.metadata.date_kinds import best_date, late_makings, late_stamps, names_other_event
from haywain.metadata.dates import with_copyright_sign
from haywain.metadata.links import is_web
from haywain.metadata.text import is_no_value, one_line, plain_name, without_html, without_markup
from haywain.metadata.values import Description, Value, leaves, text_of
from haywain.xml import Element, local_name

ROOTS = (
    *(f"{{http://datacite.org/schema/kernel-{version}}}resource" for version in ("2.1", "2.2", "3", "4")),
    "{http://namespace.openaire.eu/schema/oaire/}resource",
)

# Best first. The publication year may be that of a scan, or of the end of an embargo.
_DATES = (
    "{*}dates/{*}date[@dateType='Issued']",
    "{*}dates/{*}date[@dateType='Created']",
    "{*}publicationYear",
    "{*}dates/{*}date[@dateType='Copyrighted']",
)


def read(resource: Element) -> Description:
    titles = sorted(resource.iterfind("{*}titles/{*}title"), key=lambda title: "titleType" in title.attrib)
    texts = (text for text in map(text_of, titles) if text and not is_no_value(text))
    return Description(
        list(_values(resource)),
        title=next((one_line(without_markup(text)) for text in texts), None),
        date=_date(resource),
        url=_url(resource),
    )


def _date(resource: Element) -> str | None:
    issued, made, year, copyrighted = (
        [
            text_of(one)
            for one in resource.iterfind(path)
            if not names_other_event(one.get("dateInformation", ""))
        ]
        for path in _DATES
    )
    late = late_makings(made, issued + year)
    texts = [*issued, *(text for text in made if text not in late), *year]
    texts += map(with_copyright_sign, copyrighted)
    stamps = late_stamps(texts)
    return best_date(text for text in texts if text not in stamps)


def file_kind(file: Element) -> Kind:
    """Of an OpenAIRE <file>."""
    kind = kind_of(text_of(file), file.get("objectType", ""))
    return kind if kind in FIELD_NAMES else Kind.FILE


def _values(resource: Element) -> Iterator[Value]:
    for top in resource.iterchildren("*"):
        related = local_name(top) == "relatedItems"
        for value in leaves(top):
            if related and not value.name.startswith("relateditem"):
                value.name = f"relateditem_{value.name}"
            elif not value.attribute and local_name(value.element) in ("creatorName", "contributorName"):
                value.name, value.whole = value.name.replace("name", "", 1), value.element.getparent()
                value.text = plain_name(value.text)
                value.parts = value.element.xpath("../*[contains(local-name(), 'Name')]")
            elif not value.attribute and local_name(value.element) == "description":
                value.text = without_html(value.text)
            yield value
        if local_name(top) == "file" and (name := FIELD_NAMES.get(file_kind(top))):
            yield Value(name, text_of(top), top, parts=[top])


def _url(resource: Element) -> str | None:
    """The record's own identifier leads to its page, even as a DOI."""
    identifier = resource.find("{*}identifier")
    text = text_of(identifier)
    if identifier is not None and identifier.get("identifierType", "").lower() == "handle" and text:
        text = text if is_web(text) else f"https://hdl.handle.net/{text.removeprefix('hdl:')}"
    own = [(Kind.PAGE if kind is Kind.DOI else kind, url) for kind, url in classified([text])]
    others = classified(map(text_of, resource.iterfind("{*}alternateIdentifiers/{*}alternateIdentifier")))
    files = [
        (file_kind(file), text_of(file)) for file in resource.iterfind("{*}file") if is_web(text_of(file))
    ]
    return best_url(own + others + files)
