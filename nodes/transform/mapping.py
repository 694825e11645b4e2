"""The part of making a record that any core can do: the format's mapping and the source's `fields`."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from haywain import plugins
from haywain.batch import Item
from haywain.config.source import Source
from haywain.field_usage import Usage
from haywain.metadata.final_checks import (
    drop_life_dates,
    drop_other_calendars_date,
    drop_sorting_marks,
    tidy_names,
)
from haywain.metadata.links import first_link
from haywain.record import Output, Record, encode
from nodes.filters.rules import LISTED, add_listed
from nodes.filters.unpublished import add_private_marc
from nodes.transform.following import follow_edits, snapshot
from nodes.transform.selectors import add_selected

Mapping = Callable[..., Record]
Summarise = Callable[[Record, Item, Any], None]
Input = tuple[str, bytes | None, str, dict[str, Any] | None, str | None]


class Mapper(NamedTuple):
    map_item: Mapping
    takes_settings: bool
    summarise: Summarise | None
    check: Callable[[Record, Item], Record] | None  # for a mapping that is not ours

    def record(self, item: Item, source: Source, usage: Usage) -> Record:
        arguments = (item, source) if self.takes_settings else (item,)
        if self.check:
            with plugins.traced(source.type):
                record = self.check(self.map_item(*arguments), item)
        else:
            record = self.map_item(*arguments)
        record.source = source.name
        if source.collections and not record.collections:
            record.collections = list(source.collections)
        record.model = record.model or source.model
        if source.fields:
            before = snapshot(record) if record.structure else None
            add_selected(record, item, source, usage)
            record = follow_edits(record, before) if before else record
        if self.summarise:
            self.summarise(record, item, source)
        if item.context and (listed := item.context.get(LISTED)) and getattr(source, "detail", None):
            add_listed(record, listed, source.include, source.exclude)
        if source.include or source.exclude:
            add_private_marc(item, source)
        if not self.check:
            record.url = record.url and first_link(record.url)
            tidy_names(record)
            drop_life_dates(record)
            drop_other_calendars_date(record)
            drop_sorting_marks(record, item.raw or b"")
        return record

    def outputs(self, inputs: list[Input], source: Source) -> tuple[list[Output | None], Usage]:
        """A record that fails, or whose item the mapping marks, has none. The node then maps it itself."""
        outputs: list[Output | None] = []
        usage = Usage()
        for id, raw, base, context, media_type in inputs:
            item, output = Item(id, raw, None, base, context, media_type=media_type), None
            with suppress(Exception):
                output = encode(self.record(item, source, usage))
            outputs.append(output if item.state == "ok" and not (item.repairs or item.unpublished) else None)
        return outputs, usage


def input_of(item: Item) -> Input:
    """What the ledger keeps for a replay, and so all that a mapping may need."""
    return item.id, item.raw, item.base, item.context, item.media_type
