"""What the index keeps of a record."""

from collections.abc import Sequence
from itertools import chain

import msgspec

from haywain.app.browse.pictures import pictures_of
from haywain.app.browse.words import indexed
from haywain.ledger.search import Document
from haywain.record import Record
from nodes.filters.checker import Checked

LAST_YEAR = 9999  # years beyond it, either way, count as this one
NO_YEAR = LAST_YEAR + 1
WITHOUT_PICTURE = 1 << 10  # added to the weight, which is otherwise the title's length


class Card(msgspec.Struct, array_like=True):
    """A record in a list of results."""

    id: str
    title: str | None
    creators: list[str]
    date: str | None
    thumbnail: str | None
    has_picture: bool  # a local one, which is shown in place of the thumbnail if it can be served
    findings: int


def card_of(record: Record, checked: Checked) -> Card:
    common, picture = checked.common, bool(pictures_of(record))
    title, creators = common.title and common.title[:300], [name[:100] for name in common.creators[:3]]
    return Card(record.id, title, creators, common.date, common.thumbnail, picture, len(checked.findings))


def document_of(record: Record, checked: Checked) -> Document:
    common, card = checked.common, card_of(record, checked)
    titles = [common.title or "", *common.other_titles]
    values = chain(
        titles,
        *(common.creators, common.contributors, common.publishers, common.descriptions),
        *(
            common.subjects,
            common.places,
            common.rights_text,
            common.identifiers,
            common.languages,
            common.types,
        ),
        filter(None, [record.id, common.provider, common.date, common.rights]),
        filter(None, [common.url, common.thumbnail, common.manifest]),
        *record.fields.values(),
    )
    weight = min(len(card.title or ""), 300) + (1 if card.has_picture or card.thumbnail else WITHOUT_PICTURE)
    known = [year for year in (common.year_from, common.year_to) if year is not None]
    years = [max(-LAST_YEAR, min(year, LAST_YEAR)) for year in known] or [NO_YEAR]
    rights, rules = [common.rights] if common.rights else [], [one.rule for one in checked.findings]
    facets = list(map(_value_set, (common.types, common.languages, rights, rules)))
    return Document(
        msgspec.json.encode(card), indexed(titles), indexed(values), weight, (min(years), max(years)), facets
    )


def _value_set(values: Sequence[str]) -> tuple[str, ...]:
    return tuple(sorted(set(values)))
