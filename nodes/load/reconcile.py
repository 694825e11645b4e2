"""The guard: lets a provider's deletions and other risky changes through, unless there are too many."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import chain
from typing import Any

import msgspec

from haywain.baseline import (
    COMPLETED,
    HELD_NUMBER,
    HELD_SHARE,
    READ_TO_END,
    SHOWS_LOSSES,
    Baseline,
    note_hold,
    settle,
)
from haywain.batch import IF_COMPLETE, Entry
from haywain.field_usage import why_not_to_publish
from haywain.ledger.ledger import Ledger
from haywain.ledger.published import Published
from haywain.ledger.queries import Selection
from haywain.node import once
from haywain.record import Record, decode
from haywain.run import CURSOR, Run
from nodes.filters.fields import check_missed_fields, judged
from nodes.load.store import Changes

_LET_THROUGH = "lost since settled"
_LOSSES = {
    "gone": "have gone from the source",
    "excluded": "are newly excluded",
    "spoiled": "have come back blank, garbled, without their files or in another format",
    "retitled": "have come back with one title in place of their own",
    "withheld": "no longer meet the source's rules",
    "unmarked": "were kept out by a filter or rule, and would now be published",
    "cascaded": "would be excluded for their relations or files",
}
_HELD_LISTING = "held listing"  # a note: the run that began the last listing whose deletions were held
_STAGED = ("excluded", "spoiled", "retitled", "withheld", "unmarked")

_decode_lines = msgspec.json.Decoder(Record).decode_lines


def reconcile_harvest(run: Run[Any]) -> None:
    """Deletions need a run that has missed nothing. Other changes need only be few enough."""
    ledger, select = run.ledger, run.ledger.select
    with ledger.deferred_commit():
        check_missed_fields(run)
        _release(run, select.held("unjudged"))
        gone = select.with_ids(()) if run.result.causes else select.gone(run.result.listed_since)
        _guard(run, gone)
        _release_new(run, gone.guarded().count())
        ledger.drop_settled_changes()
        if run.result.listed_since:  # a listing that went on from here would name nothing
            ledger.save_notes({CURSOR: None})
        if not run.result.causes:
            closing = {IF_COMPLETE: None, _LET_THROUGH: None, COMPLETED: run.number}
            closing[SHOWS_LOSSES] = bool(run.result.listed_since or run.result.shows_losses)
            ledger.save_notes(ledger.note(IF_COMPLETE, {}) | closing)
            if why_not_to_publish(run):  # a mistyped filter would empty the baseline
                ledger.save_notes({READ_TO_END: True})
            else:
                settle(ledger, run.source)


def reconcile_replay(run: Run[Any]) -> None:
    """A provider's change that had failed meets the guard when it is first mapped. A hold stands offline."""
    if run.baseline.has_hold:
        return
    with run.ledger.deferred_commit():
        check_missed_fields(run, is_replay=True)
        _release(run, run.ledger.select.held("unjudged"))
        _guard(run, run.ledger.select.with_ids(()))
        run.ledger.drop_settled_changes()


def _guard(run: Run[Any], gone: Selection) -> None:
    ledger, select = run.ledger, run.ledger.select
    _release_own_titles(run)
    at_risk = {"gone": gone.guarded()} | {risk: select.held(risk) for risk in _STAGED}
    if unmarked := {*at_risk["unmarked"].keys()}:  # a filter in `records` may have left them out again
        at_risk["unmarked"] = select.with_keys(unmarked - {*gone.keys()})
    losses = {kind: _count_unintended(run, kind, chosen) for kind, chosen in at_risk.items()}
    # What unfinished runs have let through counts too, or many of them could pass any loss.
    loss = sum(losses.values()) and sum(losses.values()) + ledger.note(_LET_THROUGH, 0)
    if is_held(run, loss) or _withholds_too_many(run, losses["withheld"]):
        hold(run, losses)
        if losses["gone"] and run.result.listed_since:
            ledger.save_notes({_HELD_LISTING: run.result.listed_since})
    # A run that missed something has not shown that the provider stands by what is left of a hold.
    elif run.options.accept_deletions or not (run.baseline.has_hold and run.result.causes):
        delete(run, gone)
        _release_staged(run)
        ledger.save_notes({_LET_THROUGH: None if run.options.accept_deletions else loss} if loss else {})


def _release_own_titles(run: Run[Any]) -> None:
    """A new title is an ordinary edit, unless it replaces many different ones, as a placeholder does."""
    ledger = run.ledger
    replaced: dict[int, dict[int, int]] = defaultdict(dict)  # by the new title: the old one of each key
    for entries in ledger.select.held("retitled"):
        published, keys = ledger.records(entries), {entry.id: entry.key for entry in entries}
        for item in ledger.held_items(entries):
            old = published.get(item.id)
            replaced[hash(item.output and decode(*item.output).title)][keys[item.id]] = hash(
                old and old.title
            )
    edits = (key for old in replaced.values() if len({*old.values()}) <= HELD_NUMBER for key in old)
    _release(run, ledger.select.with_keys({*edits}))


def _release_staged(run: Run[Any]) -> None:
    """A blank record meets no `exclude`, which is no evidence that it may be published."""
    select = run.ledger.select
    blank = select.held("spoiled").unpublished()
    if run.options.accept_deletions or not (count := blank.count()):
        return _release(run, select.held(*_STAGED))
    _release(run, select.with_keys({*select.held(*_STAGED).keys()} - {*blank.keys()}))
    run.fall_short(
        f"Records that were excluded have come back blank or in another format ({count:,}, such as "
        f"{blank.first(1).all()[0].id}), so they stay out. To publish them, "
        f"run `haywain run {run.source.name} --accept-deletions`."
    )


def waiting_change(ledger: Ledger, entry: Entry) -> str | None:
    """The kind of change to the record that the guard holds, if any: "gone" or a Risk."""
    is_unlisted = entry.listed < ledger.note(_HELD_LISTING, 0) and not entry.pushed
    return "gone" if entry.version and (entry.gone or is_unlisted) else entry.held


def reconcile_push(run: Run[Any]) -> None:
    if run.result.causes:
        return
    gone = run.ledger.select.with_tombstone_from(run.number)
    with run.ledger.deferred_commit():
        if _baseline(run).is_exceeded_by(loss := gone.live().count()):
            run.fall_short(f"{_describe(run, {'gone': loss})} If that is right, push fewer at a time.")
        else:
            delete(run, gone)


reconcile = once(
    {
        "reconcile": reconcile_harvest,
        "reconcile replayed": reconcile_replay,
        "reconcile pushed": reconcile_push,
    }
)


def is_held(run: Run[Any], loss: int) -> bool:
    """Whether the guard holds the loss of so many records."""
    return not run.options.accept_deletions and _baseline(run).is_exceeded_by(loss)


def _count_unintended(run: Run[Any], kind: str, chosen: Selection) -> int:
    """An edit explains only the losses that it would cause by itself."""
    count, origin = chosen.count(), run.baseline.earlier_origin
    if not (count and origin) or run.baseline.has_hold:
        return count
    if kind == "gone" and count >= run.ledger.live_count and not run.ledger.select.held("new").count():
        return count  # nobody edits a source in order to harvest nothing
    if kind == "gone" and run.source.replaces(origin):
        count = _count_unreplaced(run, count)
    if kind == "spoiled" and run.source.has_other_format(origin):
        return sum(_count_untitled(run, entries) for entries in chosen)
    for entries in chosen:
        datestamps = {entry.id: entry.datestamp for entry in entries}
        count -= sum(
            id in run.result.given_up or run.source.has_given_up(origin, datestamps[id], record.fields)
            for id, record in run.ledger.records(entries).items()
        )
    return max(count, 0)


def _count_unreplaced(run: Run[Any], gone: int) -> int:
    """An edit points at other records if few of the old ids have come back, and more new ones have come."""
    select, size = run.ledger.select, run.baseline.size
    waiting = select.held("new")
    new, back = run.ledger.live_count + select.hidden().count() + waiting.count() - size, size - gone
    if new <= back or back > size * HELD_SHARE:
        return gone
    # The same records under new ids make up only for as many as have come.
    return gone - new if 2 * _count_copies(run, waiting) > new else 0


def _count_untitled(run: Run[Any], entries: list[Entry]) -> int:
    """Another format has other fields, but it has the title too."""
    titled = {id for id, record in run.ledger.records(entries).items() if record.title}
    items = run.ledger.held_items([entry for entry in entries if entry.id in titled])
    return sum(not (item.output and decode(*item.output).title) for item in items)


def _withholds_too_many(run: Run[Any], count: int) -> bool:
    """Where most records are withheld already, a few more may be most of what is published."""
    if not count or run.options.accept_deletions:
        return False
    return Baseline(run.ledger.live_count - Published(run.ledger).count_findings()[1]).is_exceeded_by(count)


def hold(run: Run[Any], losses: dict[str, int]) -> None:
    """Tells the user, and keeps the hold standing through edits to the config."""
    note_hold(run.ledger)
    remedy = f"run `haywain run {run.source.name} --accept-deletions`"
    table = (
        f" {name}, which the transforms read, has changed." if (name := run.baseline.changed_table) else ""
    )
    run.fall_short(f"{_describe(run, losses)}{table} If that is right, {remedy}.")


def _baseline(run: Run[Any]) -> Baseline:
    return replace(run.baseline, size=run.baseline.size or run.ledger.live_count)


def _describe(run: Run[Any], losses: dict[str, int]) -> str:
    size = max(_baseline(run).size, sum(losses.values()))
    told = " and ".join(
        f"{count:,} of {size:,} records {_LOSSES[kind]}" for kind, count in losses.items() if count
    )
    what = "their deletion is" if losses.get("gone") == sum(losses.values()) else "those changes are"
    return f"{told}, so {what} held."


def _release_new(run: Run[Any], gone: int) -> None:
    """Where ids may have changed and the old records are still there, the new ones wait."""
    new = run.ledger.select.held("new")
    count = new.count() if run.result.causes else 0
    if count and ((gone and _baseline(run).is_exceeded_by(count)) or 2 * _count_copies(run, new) > count):
        run.fall_short(
            f"{count:,} new records may be old ones under new ids, so they are published only once a run "
            "is complete."
        )
    else:
        _release(run, new)


def _count_copies(run: Run[Any], new: Selection) -> int:
    """How many of them have the title and date of a live record."""
    items = chain.from_iterable(map(run.ledger.held_items, new))
    records = (decode(*item.output) for item in items if item.output)
    keys = Counter(hash((record.title, record.date)) for record in records if record.title)
    live = chain.from_iterable(map(_decode_lines, run.ledger.lines(in_order=False)))
    return sum(keys.pop(hash((record.title, record.date)), 0) for record in live)


def _release(run: Run[Any], chosen: Selection) -> None:
    for entries in chosen:
        items = judged(run, run.ledger.held_items(entries))
        for item in items:
            item.replayed = True
        Changes(run, items, is_release=True).save()


def delete(run: Run[Any], chosen: Selection, outcome: str | None = "deleted") -> None:
    """Within a transaction. Only records that were live get the outcome."""
    revision, outcomes = run.ledger.revision + 1, run.result.outcomes
    for chunk in chosen:
        entries = [entry for entry in chunk if entry.state != "deleted"]
        run.ledger.save_history(
            revision, run.number, {"deleted": [one.key for one in entries if one.version]}
        )
        for entry in entries:
            outcomes.reopen(entry)
            if entry.version:
                entry.revision = revision
                outcomes.give(entry, outcome)
            entry.mark_deleted()
        run.ledger.save_entries(entries)
