"""Reading the Europeana Data Model, in which the work is one of several RDF resources.

Source: Europeana's EDM Definition and Mapping Guidelines.
"""

from collections.abc import Iterator

from haywain.metadata import rdf
from haywain.metadata.date_kinds import joined
from haywain.metadata.dates import first_date, from_coded
from haywain.metadata.nesting import values_of
from haywain.metadata.rdf import RDF, address
from haywain.metadata.summary import summarise
from haywain.metadata.text import add
from haywain.metadata.values import XML_LANG, is_local_reference, name_of, text_of
from haywain.record import Record
from haywain.xml import Element, local_name

ROOT = rdf.ROOT

# The classes whose properties are the work's own. In Europeana's output a proxy holds them.
_WORK = ("ProvidedCHO", "SourceResource", "Proxy", "Aggregation")
# Other classes' properties get a prefix, as in `agent_preflabel`, so that they cannot pass for the work's.
_CONTEXT = (
    *("EuropeanaAggregation", "WebResource", "Agent", "Organization", "Place", "TimeSpan", "Concept"),
    *("Event", "License", "Service"),
)
# On an aggregation, these are about the record and not the work.
_OF_THE_RECORD = ("title", "creator", "contributor", "date", "created", "issued")
_PROVIDERS_LANGUAGE = "{http://www.europeana.eu/schemas/edm/}language"


def is_edm(root: Element) -> bool:
    return any(_class_of(element) in _WORK[:2] for element in root.iterdescendants("*"))


def describe(record: Record, root: Element) -> None:
    classes = {
        element: name
        for element in root.iterdescendants("*")
        if (name := _class_of(element)) in _WORK + _CONTEXT or element.getparent() is root
    }
    # Only what has a name is replaced by it: the address of a licence or a file is itself the value.
    named = {address(each): each for each in classes if each.find("{*}prefLabel") is not None}
    named |= {address(each): each for each, name in classes.items() if name == "TimeSpan"}
    own = _of_the_work(root, classes)
    for resource, name in classes.items():
        add(record.fields, f"{name.lower()}_about", address(resource))
        for field, text in _properties(resource, classes, named):
            is_of_record = name == "Aggregation" and field.partition("@")[0] in _OF_THE_RECORD
            is_own = (resource in own and not is_of_record) or (field == "preview" and name not in _WORK)
            add(record.fields, field if is_own else f"{name.lower()}_{field}", text)
    spans = (_ends(each) for each, name in classes.items() if name == "TimeSpan")
    summarise(
        record, {"/".join(ends): joined(from_coded(ends[0]), from_coded(ends[-1])) for ends in spans if ends}
    )


def _class_of(element: Element) -> str:
    kind = element.find(f"{RDF}type") if element.tag == f"{RDF}Description" else None
    if kind is None:
        return local_name(element)
    return kind.get(f"{RDF}resource", "").replace("#", "/").rpartition("/")[2]


def _of_the_work(root: Element, classes: dict[Element, str]) -> set[Element]:
    """The described object, with the proxies and aggregations that do not name another."""
    objects = [each for each, name in classes.items() if name in _WORK[:2]]
    own = set(rdf.described(root, objects))
    others = {address(each) for each in objects if each not in own}
    for resource, name in classes.items():
        is_enrichment = resource.findtext("{*}europeanaProxy", "").strip() == "true"
        targets = map(rdf.link, resource.iterchildren("{*}proxyFor", "{*}aggregatedCHO"))
        if own and name in _WORK[2:] and not is_enrichment and not others.intersection(targets):
            own.add(resource)
    return own


def _properties(
    resource: Element, classes: dict[Element, str], named: dict[str, Element]
) -> Iterator[tuple[str, str]]:
    for statement in resource.iterchildren("*"):
        tag, link = str(statement.tag), statement.get(f"{RDF}resource")
        target = named.get(link) if link else next((each for each in statement if each in classes), None)
        if tag == f"{RDF}type":
            continue
        if tag == _PROVIDERS_LANGUAGE and _class_of(resource) == "Aggregation":
            yield "europeana_language", text_of(statement)
        elif target is None:
            yield from ((value.name, value.text) for value in values_of(statement, resource.get(XML_LANG)))
        elif label := _label(target):
            yield name_of(tag), label
            yield f"{name_of(tag)}_resource", address(target)
        else:
            suffix = "_resource" if is_local_reference(tag, address(target)) else ""
            yield name_of(tag) + suffix, address(target)


def _label(resource: Element) -> str:
    """Its name, in English if there are several. A time span without a readable one gives its ends."""
    labels = sorted(resource.iterfind("{*}prefLabel"), key=lambda each: each.get(XML_LANG, "en") != "en")
    label = next(filter(None, map(text_of, labels)), "")
    if _class_of(resource) == "TimeSpan" and (ends := _ends(resource)):
        return label if first_date([label]) else "/".join(ends)
    return label


def _ends(span: Element) -> list[str]:
    """A time span's begin and end, which are ISO 8601, if it has both. Equal ends are given once."""
    ends = [text_of(span.find(f"{{*}}{end}")) for end in ("begin", "end")]
    return list(dict.fromkeys(ends)) if all(ends) else []
