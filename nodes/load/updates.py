"""The exports show one record for each object: its own, with the updates that it has received merged in.

An update is stored and sent like any record, but is itself live only if its object has no record here,
and is not withdrawn. The filters judge that one record, and never an update by itself.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import orjson
from msgspec.structs import replace

from haywain.batch import NOT_INCLUDED, Entry, Item
from haywain.config.targets import targets_of
from haywain.errors import Excluded
from haywain.ledger.inputs import input_digest
from haywain.ledger.job_log import JobLog
from haywain.ledger.objects import Contribution, Objects
from haywain.record import File, Output, Record, decode, encode, version_of
from haywain.run import Run
from nodes.filters.rules import as_filtered, check_filters
from nodes.filters.updated import check_object

EXPORTS_DUE = "exports due"  # a note, so that it outlasts a kill before they are written
# Starts the id of what an object has of updates that the ledger has no record of.
ELSEWHERE = "updated elsewhere "
PAGES = "pages"  # a document of such a record: the page of each file in the object, in the object's order
FILTERED = (NOT_INCLUDED, "EXCLUDED_BY_RULE")


def replaces_all_files(update: Record, *, from_release: bool) -> bool:
    """An update that release 0.1.0 applied keeps its meaning: files that it does not list are removed."""
    return from_release and update.update in ("all", "pco")


def merged(record: Record, update: Record) -> Record:
    if update.describes:
        described = {name: getattr(update, name) for name in ("title", "url", "date", "fields", "structure")}
        record = replace(record, **described)
    if update.update != "pco":
        parent = update.parent if update.parent not in (None, record.id) else record.parent
        record = replace(
            record,
            model=update.model or record.model,
            relations=update.relations or record.relations,
            parent=parent,
            sequence=(update.sequence if parent else None) or record.sequence,
        )
    if update.update != "meta":
        record = replace(record, files=_merged_files(record.files, update))
    if update.id.startswith(ELSEWHERE) and PAGES in update.documents:
        record = replace(record, files=arranged(record.files, orjson.loads(update.documents[PAGES])))
    return replace(record, inactive=record.inactive or update.inactive)


def with_updates(record: Record, updates: list[Contribution]) -> Record:
    for update in updates:
        brought = update.record()
        if replaces_all_files(brought, from_release=update.from_release):
            record = replace(record, files=[])
        record = merged(record, brought)
    return record


def arranged(files: list[File], pages: dict[str, int | None]) -> list[File]:
    """Files that `pages` does not name come last."""
    ranks = {name: rank for rank, name in enumerate(pages)}
    ordered = sorted(files, key=lambda file: ranks.get(file.name, len(ranks)))
    return [replace(file, page=pages.get(file.name, file.page)) for file in ordered]


def _merged_files(files: list[File], update: Record) -> list[File]:
    """The pages of an update that lists only some files are numbered among those alone."""
    kept = {file.name: file for file in files if file.name not in update.remove}
    if kept.keys() <= {file.name for file in update.files}:
        return update.files
    for file in update.files:
        old = kept.get(file.name)
        kept[file.name] = replace(file, page=old and old.page, role=file.role or (old and old.role))
    pages = sorted({file.page for file in kept.values() if file.page})
    numbers = {page: number for number, page in enumerate(pages, 1)}
    return [replace(file, page=numbers.get(file.page or 0)) for file in kept.values()]


@contextmanager
def merging_updates(run: Run[Any], items: list[Item]) -> Iterator[None]:
    """Around the storing of these items, within its transaction."""
    objects = Objects(run.ledger)
    known, updates, saved = objects.contributions(item.id for item in items), [], []
    updated = objects.updated_objects(item.id for item in items)
    for item in (item for item in items if not item.rival):
        # The test on bytes spares the records that name no PID, which are nearly all, from being decoded.
        is_named = item.id in known or item.id in updated
        if item.state == "ok" and item.output and (is_named or b',"pid":"' in item.output[0]):
            if contribution := _contribution(
                run, item, item.output, known.get(item.id), updated.get(item.id)
            ):
                saved.append(contribution)
                if contribution.is_update or contribution.hidden:
                    updates.append((item, item.id not in known or known[item.id].version != item.version))
                else:
                    try:
                        if current := _current(run, contribution):
                            item.output, item.version = current
                        else:
                            record = as_filtered(contribution.record(), item)
                            check_filters(record, run.source.include, run.source.exclude)
                    except Excluded as error:
                        item.output = item.version = None
                        item.set_aside("excluded", error.reason, str(error))
        elif (
            item.state == "ok"
            and item.unchanged
            and (one := known.get(item.id))
            and (one.is_update or one.hidden)
        ):
            updates.append((item, False))
    objects.save(saved)
    for item, _ in updates:
        item.state = "pending"
    yield
    if updates:
        _give_outcomes(run, updates)
    if saved:
        merge_stale(run)


def _contribution(
    run: Run[Any], item: Item, output: Output, old: Contribution | None, updated: str | None
) -> Contribution | None:
    record = decode(*output)
    pid = (record.pid or "").strip().removeprefix("info:fedora/")
    if not record.update:
        # Without a repository, only the PID that a record names can lead its updates to it.
        if not (old or updated) and (pid.endswith(":") or targets_of(run.workspace, run.source)):
            return None
        return Contribution(
            item.id,
            old.pid if old else updated or pid,
            False,
            item.version or "",
            *output,
            hidden=bool(old and old.hidden),
        )
    # A source that takes deliveries says when each came, since it may fail before it gets here.
    stated = (item.context or {}).get("arrived")
    if old:
        is_same = item.version == old.version or (
            stated == old.arrived if stated else _has_same_text(run, item)
        )
        arrived, from_release = (old.arrived, old.from_release) if is_same else (stated or time.time(), False)
        if not is_same and JobLog(run.ledger).owner_of(old.pid) and old in applied_updates(run, old.pid):
            # What its earlier text wrote stays in the object. This stands in until that has been looked up.
            Objects(run.ledger).save([replace(old, id=f"{ELSEWHERE}{old.pid} {old.arrived}")])
    elif place := _place_under_release(run, item, pid):
        arrived, from_release = place, True
    else:
        log = JobLog(run.ledger)
        written = None if log.applied_by_release(item.id) else log.last_write(item.id)
        arrived, from_release = written or stated or time.time(), False
    return Contribution(item.id, pid, True, item.version or "", *output, arrived, from_release=from_release)


def _place_under_release(run: Run[Any], item: Item, pid: str) -> float | None:
    """If release 0.1.0 has applied this update. It kept no time, so the key of its job stands in."""
    if (log := JobLog(run.ledger)).applied_by_release(item.id):
        return log.last_write(item.id) if _has_same_text(run, item) else None
    known = Objects(run.ledger).released_updates(pid).get(pid, ()) if pid else ()  # after a rebuild
    own = (one for one in known if (one["source"], one["record"]) == (run.source.owner, item.id))
    return next((float(one["arrived"]) for one in own), None)


def _has_same_text(run: Run[Any], item: Item) -> bool:
    """Other content files alone make no new update, which would bring back all else that it has."""
    stored = run.ledger.items(run.ledger.entries([item.id]).values())
    return item.replayed or input_digest(item.raw or b"") in (input_digest(one.raw or b"") for one in stored)


def _give_outcomes(run: Run[Any], updates: list[tuple[Item, bool]]) -> None:
    entries, revision = run.ledger.entries(item.id for item, _ in updates), run.ledger.revision + 1
    hidden = {one.id for one in Objects(run.ledger).contributions(entries).values() if one.hidden}
    for item, is_news in updates:
        item.state, entry = "ok", entries[item.id]
        if not item.unchanged:
            entry.revision = revision
        entry.state, entry.reason, entry.detail = "ok", None, None
        run.result.outcomes.reopen(entry)
        outcome = "changed" if is_news and not item.replayed else "unchanged"
        run.result.outcomes.give(entry, "new" if item.id in hidden else outcome)
    run.ledger.save_entries(entries.values())


def applied_updates(run: Run[Any], pid: str) -> list[Contribution]:
    updates = [one for one in Objects(run.ledger).contributions_to(pid) if one.is_update]
    if not (updates and targets_of(run.workspace, run.source)):
        return updates
    done = JobLog(run.ledger).ever_done(one.id for one in updates)
    # An edit to an update gives it another time of arrival, and has yet to go in.
    if received := Objects(run.ledger).received(pid):  # an empty list too: all may have been undone
        known = {one["arrived"] if one["input"] else one["record"] for one in orjson.loads(received)}
        done &= {one.id for one in updates if one.from_release or {one.arrived, one.id} & known}
    return [one for one in updates if one.id in done or one.id.startswith(ELSEWHERE)]


def _current(run: Run[Any], base: Contribution) -> tuple[Output, str] | None:
    """The record with the updates merged in, and its version. None if there are none. Raises Excluded."""
    if not (updates := [one for one in applied_updates(run, base.pid) if one.id != base.id]):
        return None
    try:
        check_object(run, base, record := with_updates(base.record(), updates))
    except Excluded:
        # A withdrawn object takes no update, so one that lifts the exclusion counts before it has gone in.
        updates = sorted([*updates, *_waiting(run, base.pid, updates)], key=lambda one: one.arrived)
        check_object(run, base, record := with_updates(base.record(), updates))
    if not targets_of(run.workspace, run.source):  # otherwise the object tells
        pages = run.source.page_order(base.record(), [one.record() for one in updates])
        record = replace(record, files=arranged(record.files, pages))
    output = encode(record)
    return output, version_of(output, 0, "".join(one.version for one in [base, *updates]))


def _waiting(run: Run[Any], pid: str, applied: list[Contribution]) -> list[Contribution]:
    """The updates that no target has tried yet."""
    known = Objects(run.ledger).contributions_to(pid)
    due = {one.id: one for one in known if one.is_update and one not in applied}
    jobs = [job for job in JobLog(run.ledger).newest(due).values() if job.version == due[job.id].version]
    tried = {job.id for job in jobs if job.state not in ("queued", "deferred")}
    return [due[id] for id, entry in run.ledger.entries(due.keys() - tried).items() if entry.state == "ok"]


def merge_stale(run: Run[Any]) -> list[str]:
    """Renews the records of objects whose updates have changed. Returns the PIDs that it excludes."""
    with run.ledger.transaction():
        objects = Objects(run.ledger)
        withdrawn = objects.withdrawn_elsewhere()
        stale = sorted(objects.take_stale_pids() - {""})
        return [pid for pid in stale if _merge_into_owner(run, pid, is_withdrawn=pid in withdrawn)]


def hide_failures(run: Run[Any]) -> None:
    """A record that has failed to go in is in no export until a target holds it."""
    ledger, objects, log = run.ledger, Objects(run.ledger), JobLog(run.ledger)
    with ledger.transaction():
        hidden = {one.id: one for one in objects.hidden()}
        for entry in ledger.entries(log.ever_done(hidden)).values():
            if entry.state == "ok":
                objects.drop([(one := hidden[entry.id]).id])
                _show(run, entry, ((one.line, one.xml), one.version))
        entries = ledger.entries(log.never_delivered())
        for id, record in objects.as_mapped(entries.values()).items():
            objects.save(
                [Contribution(id, "", False, entries[id].version or "", *encode(record), 0, False, True)]
            )
            _show(run, entries[id], None)


def _merge_into_owner(run: Run[Any], pid: str, *, is_withdrawn: bool) -> bool:
    """True if the filters take the object out."""
    ledger, objects, is_taken_out = run.ledger, Objects(run.ledger), False
    known = objects.contributions_to(pid)
    owner = next((one for one in known if not one.is_update), None)
    if not owner and (id := JobLog(ledger).owner_of(pid)):
        entry = ledger.entries([id]).get(id, Entry(id))
        for record in (record for record in ledger.records([entry]).values() if not record.update):
            objects.save(
                [owner := Contribution(id, pid, False, entry.version or "", *encode(record), stale=False)]
            )
    base = owner or (None if is_withdrawn else next(iter(applied_updates(run, pid)), None))
    for entry in ledger.entries(one.id for one in [*known, *filter(None, [owner])]).values():
        if base and entry.id == base.id:
            if entry.version or (entry.state == "ok" if base.is_update else entry.reason in FILTERED):
                is_taken_out = _show_judged(run, entry, base)
        elif entry.version and any(one.id == entry.id and one.is_update for one in known):
            _show(run, entry, None)
    return is_taken_out


def _show_judged(run: Run[Any], entry: Entry, base: Contribution) -> bool:
    """True if this excludes the record. Another source's object only leaves this one's exports."""
    try:
        if not (current := _current(run, base)):
            check_object(run, base, base.record())
    except Excluded as error:
        is_news = bool(entry.version and not base.is_update)
        if is_news:
            entry.state, entry.reason, entry.detail, entry.held = "excluded", error.reason, str(error), None
        _show(run, entry, None, "excluded" if is_news else None)
        return is_news
    # Without updates, what excluded it may be a value that only its input has.
    if is_back := bool(current and not entry.version and entry.reason in FILTERED):
        entry.state, entry.reason, entry.detail, entry.hidden_version = "ok", None, None, None
    if entry.version or entry.state == "ok":
        _show(run, entry, current or ((base.line, base.xml), base.version), "changed" if is_back else None)
    return False


def _show(
    run: Run[Any], entry: Entry, current: tuple[Output, str] | None, outcome: str | None = None
) -> None:
    """Changes what the exports have of a record. Its outcome stays, unless one is given."""
    ledger, version = run.ledger, current and current[1]
    if version == entry.version:
        return
    outcome = outcome or (entry.outcome if entry.touched == run.number else None)
    run.result.outcomes.reopen(entry)
    run.result.outcomes.give(entry, outcome)
    if current:
        ledger.save_outputs([(entry, current[0])], [entry.key] * (entry.version == entry.prior))
    change = "deleted" if not version else "changed" if entry.version else "new"
    entry.version, entry.revision = version, ledger.revision + 1
    ledger.save_history(entry.revision, run.number, {change: [entry.key]})
    ledger.save_entries([entry])
    ledger.save_notes({EXPORTS_DUE: True})
