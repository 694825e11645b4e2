"""The node that makes records: the format's mapping, then the source's fields, transforms and filters."""

from collections.abc import Callable, Iterator
from functools import partial
from inspect import signature
from typing import Any

import msgspec

from haywain.batch import JSON, XML, Batch, Item
from haywain.errors import Excluded, RecordError, Unreadable
from haywain.field_names import OWN_FIELDS
from haywain.field_usage import Usage, save_usage
from haywain.ledger.objects import Objects
from haywain.metadata.dates import from_coded, literal_date
from haywain.node import Node, in_own_thread, maps, node
from haywain.record import Output, Record, decode, encode, version_of, version_seed
from haywain.run import HAS_FINDINGS, Run
from haywain.transforms import Function, TransformFile, where_raised
from haywain.verbs import note_look_ups
from haywain.verdict import explain
from haywain.workers import Job
from nodes.filters.fields import FilterFields
from nodes.filters.kept_out import excluded_before
from nodes.filters.rules import as_filtered, check_filters
from nodes.filters.unpublished import include_of_published
from nodes.filters.updated import check_object
from nodes.transform.following import follow_edits, retitled, snapshot, without_empty_fields
from nodes.transform.mapping import Mapper, Mapping, Summarise, input_of
from nodes.transform.outlines import PublishedOutlines


def transform(
    map_item: Mapping,
    *,
    version_salt: Callable[[Item], str] | None = None,
    summarise: Summarise | None = None,
) -> Node:
    """`map_item` takes an item, and if it has a second parameter, the source's settings too.

    `version_salt` gives whatever else makes a new version of the record, such as the state of its files.
    `summarise` completes the record once the source's `fields` are in it, before transforms and filters.
    Whatever goes wrong with a record, it fails alone.
    """
    second = [*signature(map_item).parameters.values()][1:2]
    takes_settings = any(one.default is one.empty or one.name == "source" for one in second)
    # Ours are tested, and keep no state that other processes would lack.
    is_ours = getattr(getattr(map_item, "func", map_item), "__module__", "").startswith(
        ("haywain.", "nodes.")
    )
    mapper = Mapper(map_item, takes_settings, summarise, None if is_ours else _checked_mapping)

    def send_to_other_cores(batch: Batch, run: Run[Any]) -> None:
        if is_ours and (due := _due(batch)):
            job = Job(mapper.outputs, [*map(input_of, due)], run.source, records=len(due))
            for place, item in enumerate(due) if job.is_elsewhere else ():
                item.job, item.parsed = (job, place), None

    def transforming(batch: Batch, run: Run[Any]) -> Batch:
        source, usage, due = run.source, Usage(), _due(batch)
        seed, outlines = version_seed(source.mods), PublishedOutlines(run, mapper, due)
        fields = FilterFields(run)
        map_input = partial(mapper.record, source=source, usage=Usage())  # what it shows is not counted
        kept_out = excluded_before(run, due, map_input)
        has_filters = source.include or source.exclude
        updated = Objects(run.ledger).with_updates([item.id for item in due]) if has_filters else ()
        for item, output in zip(due, _from_other_cores(due, usage), strict=True):
            item.output = None
            if item.rival:
                item.map_input = map_input
            try:
                is_watched = fields.watch(item)
                if is_watched or source.transforms or not output:
                    record = decode(*output) if output else mapper.record(item, source, usage)
                    outlines.judge(item, record)
                    kept_out.observe(as_filtered(record, item))
                    record = _customise(record, run)
                    if is_watched:
                        seen = as_filtered(record, item)
                        usage.fields.update(OWN_FIELDS, seen.fields)
                        fields.observe(item, seen)
                        if not (record.update or item.id in updated):  # `store` judges those as one object
                            check_filters(seen, source.include, source.exclude)
                        fields.refuse_renamed(seen)
                        kept_out.refuse(item.id)
                    output = encode(record)
                item.version = version_of(output, seed, (version_salt or _salt_of)(item))
                item.output = output
            except RecordError as error:
                item.set_aside(
                    "excluded" if isinstance(error, Excluded) else "failed", error.reason, str(error)
                )
            except Unreadable as error:
                item.set_aside("failed", "UNREADABLE", f"The record {error}; ask its provider to correct it.")
            except UnicodeEncodeError as error:
                item.set_aside("failed", "UNWRITABLE", f"It cannot be written as JSON ({error}); correct it.")
            except Exception as error:
                item.set_aside("failed", "MAPPING_FAILED", explain(error))
        for item in batch.items:
            item.parsed = None  # lets go of the page's tree
        if has_filters:
            _filter_last_good_versions(batch.items, run)
        if due:
            outlines.save()
            fields.save()
            kept_out.save()
            save_usage(run, usage)
            for edition in run.transforms.edition, run.package_edition:
                edition.save_dependencies(run.ledger)
        return batch

    vars(transforming)["takes_settings"] = takes_settings
    in_turn = in_own_thread(length=8, on_arrival=send_to_other_cores)
    return in_turn(maps(node(transforming, named_after=map_item)))


def _due(batch: Batch) -> list[Item]:
    return [item for item in batch.items if item.state == "ok" and not item.unchanged]


def _from_other_cores(items: list[Item], usage: Usage) -> Iterator[Output | None]:
    """The output of each item that another process has mapped. Adds what those showed to `usage`."""
    current = None
    for item in items:
        (job, place), item.job = item.job or (None, 0), None
        if job and job is not current:
            current, (outputs, their_usage) = job, job.result()
            usage.add(their_usage)
        yield outputs[place] if job else None


def _filter_last_good_versions(items: list[Item], run: Run[Any]) -> None:
    """If the filters now exclude what is published, that is the user's doing, whatever has come since."""
    source = run.source
    aside = {item.id: item for item in items if not item.unchanged and item.state != "deleted"}
    live = run.ledger.select.with_ids(aside).guarded().all() if aside else []
    live = [one for one in live if aside[one.id].state != "ok" or aside[one.id].version != one.version]
    updated = Objects(run.ledger).contributions(one.id for one in live)
    for id, record in run.ledger.records(live).items() if live else ():
        try:
            if id in updated:
                check_object(run, updated[id], record)
            else:
                check_filters(record, include_of_published(source), source.exclude)
        except Excluded as error:
            if aside[id].state == "failed":  # or it would keep that version
                aside[id].set_aside("excluded", error.reason, str(error))
            aside[id].is_intended = True


def _checked_mapping(record: Record, item: Item) -> Record:
    try:
        return without_empty_fields(_checked(record, item.id, None))
    except (ValueError, TypeError, AttributeError) as error:
        raise RecordError(
            "MAPPING_FAILED", f"Its mapping gave a wrong record: {error}. Correct it."
        ) from None


def _salt_of(item: Item) -> str:
    """A corrected media type makes a new version. XML and JSON add nothing, so that stored versions hold."""
    return "" if item.media_type in (None, XML, JSON) else str(item.media_type)


def _customise(record: Record, run: Run[Any]) -> Record:
    """A user's transforms run in this process and in order, since they may keep state."""
    if functions := run.transforms.functions:
        before, emptied, looked_up = snapshot(record), set[str](), note_look_ups()
        for file, function in functions:
            record = _apply(file, function, record)
            emptied.update(name for name, texts in record.fields.items() if not texts)
            record = without_empty_fields(record)
        # To empty a field takes its values out, while a dropped one may only be renamed or unwanted.
        record.fields |= {name: [] for name in sorted(emptied - record.fields.keys())}
        record = follow_edits(record, before, looked_up)
    if record.findings and not run.ledger.note(HAS_FINDINGS):
        with run.ledger.deferred_commit():
            run.ledger.save_notes({HAS_FINDINGS: True})
    return record


def _apply(file: TransformFile, function: Function, record: Record) -> Record:
    name, id, date = getattr(function, "__name__", "a transform"), record.id, record.date
    title = record.title
    try:
        result = file.call(function, record)
    except RecordError:
        raise
    except (Exception, SystemExit) as error:
        place = where_raised(error, getattr(getattr(function, "__code__", None), "co_filename", name))
        raise RecordError("TRANSFORM_FAILED", f"{place}. Correct {name}() and run again.") from None
    if result is None:
        raise Excluded(
            "EXCLUDED_BY_TRANSFORM", f"{name}() returned None; have it return the record to keep it."
        )
    try:
        return retitled(_checked(result, id, date), title)
    except (ValueError, TypeError, AttributeError) as error:
        raise RecordError(
            "TRANSFORM_FAILED", f"{name}() returned a wrong record: {error}. Correct it."
        ) from None


def _checked(record: Record, id: str, date: str | None) -> Record:
    """Holds a user's record to the shape that every loader relies on."""
    if not isinstance(record, Record):
        raise TypeError(f"it is a {type(record).__name__}, not a Record")
    if record.id != id:
        raise ValueError("its id cannot change, so put the new one in a field")
    record.fields = {name: _as_texts(values) for name, values in record.fields.items()}
    if record.date and record.date != date:
        text = str(record.date)
        if not (edtf := from_coded(text) or literal_date(text)):  # a transform may mean 1970-01-01
            raise ValueError(f"'{record.date}' is not a date in EDTF")
        record.date = edtf
    return msgspec.convert(msgspec.to_builtins(record), Record)


def _as_texts(values: Any) -> list[Any]:
    if isinstance(values, set | frozenset):
        values = sorted(values)
    elif values is None or isinstance(values, str | int | float | dict):
        values = [values]
    return [
        str(value) if isinstance(value, int | float) else value for value in values if value not in (None, "")
    ]
