"""The page of one record, straight from its ledger."""

from collections.abc import Iterable, Iterator
from shlex import quote
from typing import Any

import msgspec

from haywain.app.browse.documents import card_of
from haywain.app.browse.layout import address_of, block, cover, label_of, notice, page, web_address
from haywain.app.browse.ledgers import current_ledger
from haywain.app.browse.pictures import Pictures
from haywain.app.browse.search import Query
from haywain.app.inspection.display import indented
from haywain.app.inspection.ledgers import describe_edited, is_edited
from haywain.app.inspection.record import RecordView, look_up
from haywain.app.inspection.stored import stored_item
from haywain.app.report.markup import E, classed, is_web_address, link, note, section, table, text, when
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.differences import describe_fields
from haywain.ledger.published import Published
from haywain.metadata.common import Common
from haywain.metadata.mods_writer.document import to_mods
from haywain.record import Record
from haywain.xml import Element
from nodes.filters.checker import Checked, Checker
from nodes.load.reconcile import waiting_change

LONGEST = 200_000  # characters of a value or a document

_FACETS = {"source": "source", "types": "type", "languages": "language", "rights": "rights"}
_SEARCHED = ("creators", "contributors", "publishers", "subjects", "places")
_WAITING = {
    "gone": "The source no longer has it.",
    "new": "It is new, and may be another record under a new id.",
    "excluded": "It would now be excluded.",
    "spoiled": "It has come back blank, garbled, without its files or in another format.",
    "retitled": "It has come back with the same title as many others.",
    "withheld": "It no longer meets the source's rules.",
    "unmarked": "A filter kept it out, until its provider changed it.",
    "unjudged": "It lacks a field that `include` or `exclude` names, and that records used to have.",
}
_LABELS = {
    "url": "Landing page",
    "manifest": "IIIF manifest",
    "year_from": "First year",
    "year_to": "Last year",
}


def record_page(workspace: Workspace, source: Source, name: str) -> bytes:
    """`name` is an id, a PID or a handle. A record that is not live is shown as it last was."""
    with current_ledger(workspace, source) as ledger:
        view = look_up(workspace, source, name)
        entry = ledger.entries([view.id]).get(view.id)
        record = ledger.records([entry]).get(view.id) if entry else None
        item = stored_item(ledger, view.id)
        pictures = list(Pictures(workspace, source, ledger, view.id).servable())
        waiting = entry and waiting_change(ledger, entry)
        edited = is_edited(workspace, source, ledger)
        is_published = any(row.line for row in Published(ledger).with_ids([view.id]))
    trail = E.a(text(source.name), href=Query({"source": [source.name]}).address())
    title, side = view.title or view.id, classed("div", "side")
    top, sections = E.div(classed("p", "trail", trail), block("h1", title, 1000)), []
    if edited:
        top.append(notice(text(describe_edited([source.name]), 1000)))
    if view.state != "active":
        last = " What follows is its last good version." if record else ""
        top.append(notice(E.b(f"State: {view.state}. "), text(view.detail or "", 2000), last))
    if waiting:
        remedy = E.code(f"haywain run {quote(source.name)} --accept-deletions")
        told = f" {_WAITING[waiting]} The source's report says why it waits. If the change is right, run "
        top.append(notice(E.b("A change to this record is held."), told, remedy, "."))
    if record:
        checked = Checker(source)(record)
        card = card_of(record, checked)
        side.append(cover(source.name, card, pictures[0] if pictures else None))
        top.extend(_byline(checked.common))
        sections += [_common(checked.common), _findings(checked, edited or is_published), _fields(record)]
        sections += _files(source, record, set(pictures))
    sections += [_objects(view), _history(view)]
    if item and item.raw:
        whole = E.a("Download it as it came", href=address_of("document", source.name, view.id))
        sections.append(_document("source", "Source document", indented(item.raw)[0], note(whole)))
    if record:
        sections.append(_document("mods", "MODS", to_mods(record, source.mods).decode()))
    contents = [E.a(one[0].text, href=f"#{one.get('id')}") for one in sections]
    side.append(E.nav({"aria-label": "On this page"}, *contents))
    return page(title, "Records", classed("article", "record", top, side, E.div(*sections)))


def _byline(common: Common) -> Iterator[Element]:
    if common.creators:
        (byline := block("p", "; ".join(common.creators))).set("class", "byline")
        yield byline
    if address := web_address(common.url):
        yield E.p(classed("a", "button", "View at the provider ↗", {"href": address}))


def _common(common: Common) -> Element:
    rows, missing = [], []
    for key, given in msgspec.structs.asdict(common).items():
        label = _LABELS.get(key) or key.replace("_", " ").capitalize()
        if values := [] if given is None else given if isinstance(given, list) else [str(given)]:
            rows.append((label, [_common_value(key, value) for value in values]))
        else:
            missing.append(label[0].lower() + label[1:] if label[1].islower() else label)
    absent = [note(f"Empty: {', '.join(missing)}.")] if missing else []
    return section("common", "Common record", _pairs(rows), *absent)


def _common_value(key: str, value: str) -> Element:
    """A name, a subject or the value of a facet leads to the other records that have it."""
    if facet := _FACETS.get(key):
        label, address = label_of(facet, value), Query({facet: [value]}).address()
        code = [" ", E.small(link(value))] if key in ("languages", "rights") else []
        element: Element = E.dd(E.a(text(label), href=address), *code)
    elif key in _SEARCHED and len(value) <= 300:
        phrase = " ".join(value.translate(dict.fromkeys(map(ord, '"“”'), " ")).split())
        (anchor := block("a", value)).set("href", Query({"q": [f'"{phrase}"']}).address())
        element = E.dd(anchor)
    elif key in ("url", "thumbnail", "manifest"):
        element = E.dd(link(web_address(value), value))
    else:
        element = _value(value)
    return element


def _value(value: str, field: str = "") -> Element:
    element: Element = E.dd(
        link(value) if is_web_address(value) else block("div", value, LONGEST, field=field)
    )
    return element


def _pairs(rows: Iterable[tuple[str, list[Element]]]) -> Element:
    element: Element = E.dl(*[E.div(E.dt(text(label)), *values) for label, values in rows])
    return element


def _findings(checked: Checked, needs_run: bool) -> Element:
    rows = [(one.rule, [_value(one.detail)]) for one in checked.findings]
    parts = [_pairs(rows) if rows else note("None.")]
    if checked.is_withheld:
        state = "a run has yet to withhold it" if needs_run else "it is withheld"
        parts.insert(0, notice(f"For these findings {state} from common.jsonl, indexes and publishing."))
    if checked.unplaced:
        lead = note("These values have no standard form, so the common record leaves them out:")
        parts += [lead, _pairs((key, [_value(value)]) for key, value in checked.unplaced)]
    return section("findings", "Findings", *parts)


def _fields(record: Record) -> Element:
    def related(id: str) -> list[Element]:
        return [E.dd(E.a(text(id), href=address_of("record", record.source, id)))]

    rows = [(name, [_value(value, name) for value in values]) for name, values in record.fields.items()]
    rows += [("part of", related(record.parent))] if record.parent else []
    rows += [(relation.type, related(relation.target)) for relation in record.relations]
    return section("fields", "Fields", _pairs(rows) if rows else note("None."))


def _files(source: Source, record: Record, pictures: set[int]) -> Iterator[Element]:
    rows = []
    for number, file in enumerate(record.files):
        place = link(web_address(file.location), file.location)
        if number in pictures:
            place = E.a(place, href=address_of("picture", source.name, record.id, file=str(number)))
        facts = filter(None, [file.label, file.media_type, f"{file.size:,} bytes" if file.size else None])
        rows.append((file.name, [E.dd(place, " ", E.small(text(" · ".join(facts))))]))
    if rows:
        yield section("files", "Files", _pairs(rows))


def _objects(view: RecordView) -> Element:
    rows = [
        [text(one or "–", 1000) for one in (held.target, held.pid, held.handle)]
        + [text(": ".join(filter(None, [held.state, held.detail])), 1000)]
        for held in view.objects
    ]
    listed = table("objects", ["Target", "PID", "Handle", "State"], rows)
    return section("pids", "PIDs", listed if rows else note("It is in no repository."))


def _history(view: RecordView) -> Element:
    parts = [_pairs((when(event.time), [_value(event.what)]) for event in view.history)]
    if last := view.last_change:
        lines = [line.strip() for line in describe_fields(last.fields)] or [
            "No field; only its MODS or files."
        ]
        parts.append(_pairs([(f"Changed in run {last.run}", list(map(_value, lines)))]))
    return section("history", "History", *(parts if view.history else [note("None is recorded.")]))


def _document(name: str, heading: str, content: str, *more: Any) -> Element:
    (shown := block("pre", content, LONGEST)).attrib.update({"dir": "ltr", "tabindex": "0"})
    return section(name, heading, shown, *more)
