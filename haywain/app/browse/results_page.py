"""The page of a search: the grid of records, and the facets."""

from collections import Counter
from collections.abc import Callable, Iterator
from math import ceil
from typing import Any

from haywain.app.browse.documents import Card
from haywain.app.browse.indexer import Coverage
from haywain.app.browse.layout import (
    HEADINGS,
    address_of,
    block,
    cover,
    hidden_inputs,
    label_of,
    notice,
    page,
)
from haywain.app.browse.search import NONE, PAGE_SIZE, Query, Results
from haywain.app.report.markup import E, classed, clean, counted, note, section, text
from haywain.xml import Element

PictureOf = Callable[[str, Card], int | None]  # given its source, the place of a card's local picture

SHOWN = 6  # values of a facet; the others are folded away
_ANY_YEAR: dict[str, list[str]] = {"from": [], "to": [], "dated": []}


def results_page(query: Query, results: Results, coverage: Coverage, picture_of: PictureOf) -> bytes:
    heading = [counted(results.total, "record") + ("" if coverage.is_current else " so far")]
    words = [" for ", E.q(text(query.words, 100))] if query.words else []
    facets = [_facet(query, name, results.counts[name]) for name in HEADINGS]
    facets.insert(1, _years(query, results))
    filters = E.aside({"aria-label": "Filters"}, *[one for one in facets if one is not None], id="filters")
    jump = [classed("a", "jump", "Filters", {"href": "#filters"})] if len(filters) else []
    found = E.div(classed("div", "heading", E.h1(*heading, *words), *jump), *_chosen(query), id="results")
    if results.cards:
        found.append(classed("ul", "grid", *[_card(*pair, picture_of(*pair)) for pair in results.cards]))
    elif coverage.is_current:
        found.append(classed("p", "empty", *_advice(query, results, coverage)))
    found.extend(_pages(query, results.total))
    content = classed("div", "search", found, filters)
    return page(query.words or "Records", "Records", *_notices(query, coverage), content, query=query)


def _notices(query: Query, coverage: Coverage) -> Iterator[Element]:
    if not coverage.is_current:
        has_gap = coverage.indexed < coverage.expected
        share = f", and has {coverage.indexed:,} records of at least {coverage.expected:,}" if has_gap else ""
        yield notice(
            E.b(f"The search index is being brought up to date{share}."),
            " Until then, results and counts are incomplete. ",
            E.a("Look again", href=query.address({"page": query.given["page"]})),
        )
    yield from (notice(text(fault, 1000)) for fault in coverage.faults)


def _advice(query: Query, results: Results, coverage: Coverage) -> list[Any]:
    if results.total:
        return ["The results end before this page. ", E.a("Go to the first page", href=query.address())]
    if not coverage.indexed:
        return ["There are no records yet. Harvest some with ", E.code("haywain run"), "."]
    return ["No record matches. Try fewer words or filters, or ", E.a("see all records", href="/"), "."]


def _card(source: str, card: Card, picture: int | None) -> Element:
    title = block("a", card.title or card.id, 150)
    title.set("href", address_of("record", source, card.id))
    facts = classed("p", "facts", text(source))
    if card.date:
        facts.insert(0, text(card.date.partition("T")[0]))
    if card.findings:
        facts.append(classed("span", "flag", counted(card.findings, "finding")))
    creators = [block("p", "; ".join(card.creators), 100)] if card.creators else []
    return classed("li", "card", cover(source, card, picture), E.h2(title), *creators, facts)


def _chosen(query: Query) -> Iterator[Element]:
    """Each filter, as a link that takes it away."""
    chosen = [
        (label_of(name, one), query.toggled(name, one)) for name in HEADINGS for one in query.given[name]
    ]
    if query.given["dated"]:
        chosen.append(("No date", query.address(_ANY_YEAR)))
    elif query.given["from"] or query.given["to"]:
        first, last = query.first_year, query.last_year
        span = _span(first, last) if query.given["from"] else f"Until {last}"
        chosen.append((span if query.given["to"] else f"From {first}", query.address(_ANY_YEAR)))
    links = [
        E.a(text(name), {"aria-label": f"Remove {clean(name)}"}, href=address) for name, address in chosen
    ]
    if links:
        yield classed("p", "chosen", *links)


def _pages(query: Query, total: int) -> Iterator[Element]:
    def turn(label: str, rel: str, number: int) -> Any:
        address = query.address({"page": [str(number)]})
        return E.a(label, rel=rel, href=address) if 1 <= number <= last else E.span()

    if query.page <= (last := ceil(total / PAGE_SIZE)) > 1:
        before, after = turn("← Previous", "prev", query.page - 1), turn("Next →", "next", query.page + 1)
        yield classed(
            "nav", "pages", {"aria-label": "Pages"}, before, note(f"Page {query.page:,} of {last:,}"), after
        )


def _facet(query: Query, name: str, counts: Counter[str]) -> Element | None:
    chosen = query.given[name]
    values = sorted({*counts, *chosen}, key=lambda value: (value == NONE, -counts[value], value))
    if not values or (name == "finding" and values == [NONE] and not chosen):
        return None
    shown, folded = E.ul(), E.ul()
    for place, value in enumerate(values):
        item = _choice(label_of(name, value), counts[value], query.toggled(name, value), value in chosen)
        is_shown = place < SHOWN or value in (NONE, *chosen) or len(values) <= SHOWN + 2
        (shown if is_shown else folded).append(item)
    more = [E.details(E.summary(f"{len(folded):,} more"), folded)] if len(folded) else []
    return section(f"facet-{name}", HEADINGS[name], shown, *more)


def _years(query: Query, results: Results) -> Element | None:
    if not (results.periods or results.undated or any(query.given[name] for name in _ANY_YEAR)):
        return None
    periods, most = classed("ul", "periods"), max((one.records for one in results.periods), default=0)
    for first, last, count in results.periods:
        address = query.address(_ANY_YEAR | {"from": [str(first)], "to": [str(last)]})
        periods.append(item := _choice(_span(first, last), count, address, False))
        item[0].insert(1, E.meter({"aria-hidden": "true"}, value=str(max(count, most // 30)), max=str(most)))
    if (is_chosen := bool(query.given["dated"])) or results.undated:
        address = query.address(_ANY_YEAR | {"dated": [] if is_chosen else ["no"]})
        periods.append(_choice("No date", results.undated, address, is_chosen))
    boxes = [
        E.input({"aria-label": f"{label} year"}, type="number", name=name, placeholder=label, value=value)
        for name, label, year in (("from", "From", query.first_year), ("to", "To", query.last_year))
        for value in [str(year) if query.given[name] else ""]
    ]
    form = E.form(*hidden_inputs(query, *_ANY_YEAR), *boxes, E.button("Apply"), action="/")
    return section("facet-years", "Years", periods, form)


def _choice(label: str, count: int, address: str, is_chosen: bool) -> Element:
    state = {"aria-current": "true"} if is_chosen else {}
    element: Element = E.li(E.a(text(label), E.data(f"{count:,}", value=str(count)), state, href=address))
    return element


def _span(first: int, last: int) -> str:
    return str(first) if first == last else f"{first} to {last}" if first < 0 else f"{first}–{last}"
