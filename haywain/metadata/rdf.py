"""Which resource an RDF/XML document describes."""

from haywain.xml import Element, local_name

RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
ROOT = f"{RDF}RDF"

# The properties by which an aggregation or a metadata document names its subject.
_NAMING = ("{*}aggregatedCHO", "{*}primaryTopic", "{*}describes")


def address(resource: Element) -> str:
    return resource.get(f"{RDF}about") or resource.get(f"{RDF}nodeID", "")


def link(statement: Element) -> str | None:
    return statement.get(f"{RDF}resource") or statement.get(f"{RDF}nodeID")


def described(root: Element, candidates: list[Element] | None = None) -> list[Element]:
    """The elements of the one resource that the document names, or else of its only candidate.

    Empty where that leaves a doubt. The candidates are the resources at the top, unless they are given.
    """
    candidates = root.findall("*") if candidates is None else candidates
    naming = list(root.iter(*_NAMING))
    links = set(map(link, naming)) - {None}
    chosen = [each for each in candidates if address(each) in links or each.getparent() in naming]
    if not chosen:
        chosen = [each for each in candidates if each.getparent() is root or len(candidates) == 1]
        # A document that names its subject is not that subject.
        chosen = [each for each in chosen if each.find("{*}primaryTopic") is None]
    if len({address(each) or each for each in chosen}) > 1 and not links:
        # People, places and files have no title, but an untitled work may well link to a titled host.
        linked = {link(statement) for each in chosen for statement in each.iterchildren("*")}
        chosen = [each for each in chosen if any(local_name(child) == "title" for child in each)]
        if len(chosen) == 1 and address(chosen[0]) in linked:
            return []
    if len({address(each) or each for each in chosen}) != 1:
        return []
    name = address(chosen[0])
    return [each for each in candidates if address(each) == name] if name else chosen
