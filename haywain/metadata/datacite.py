"""Reading DataCite, and OpenAIRE's profile of it."""

from collections.abc import Iterator

from haywain.metadata.dates import first_date
from haywain.metadata.dublin_core import doi_url
from haywain.metadata.text import one_line
from haywain.metadata.values import Value, leaves, text_of
from haywain.record import Record
from haywain.xml import Element, local_name

ROOTS = (
    *(f"{{http://datacite.org/schema/kernel-{version}}}resource" for version in ("2.1", "2.2", "3", "4")),
    "{http://namespace.openaire.eu/schema/oaire/}resource",
)


def values(resource: Element) -> Iterator[Value]:
    for top in resource.iterchildren("*"):
        related = local_name(top) == "relatedItems"
        for value in leaves(top):
            if related and not value.name.startswith("relateditem"):
                value.name = f"relateditem_{value.name}"
            elif not value.attribute and local_name(value.element) in ("creatorName", "contributorName"):
                value.name, value.whole = value.name.replace("name", "", 1), value.element.getparent()
            yield value


def summarise(record: Record, resource: Element) -> None:
    titles = sorted(resource.iterfind("{*}titles/{*}title"), key=lambda title: "titleType" in title.attrib)
    record.title = next((one_line(text) for text in map(text_of, titles) if text), record.title)
    dates = (
        "{*}dates/{*}date[@dateType='Issued']",
        "{*}publicationYear",
        "{*}dates/{*}date[@dateType='Created']",
    )
    record.date = (
        first_date(text_of(date) for path in dates for date in resource.iterfind(path)) or record.date
    )
    identifier = text_of(resource.find("{*}identifier"))
    is_url = identifier.startswith(("http://", "https://"))
    record.url = identifier if is_url else doi_url(identifier) or record.url
