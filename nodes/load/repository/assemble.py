"""What a target should hold for a record, given what it holds now.

A record writes only the parts that it brings, and none that a later update has written.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from haywain.batch import Item
from haywain.config.source import Source
from haywain.errors import RecordError
from haywain.ledger.inputs import TURN, input_digest
from haywain.ledger.jobs import Job
from haywain.metadata.dublin_core_writer import to_dublin_core
from haywain.metadata.mods_writer.document import to_mods
from haywain.record import File, Record
from haywain.run import Run
from nodes.load.repository.content import Names, content_file, document, documents, identity_of, is_file_of
from nodes.load.repository.model import AppliedUpdate, Object, Provenance, Target
from nodes.load.repository.parts import DOCUMENT, FILE, Claims, Parts, part_of, parts_of, with_parts
from nodes.load.repository.pids import Pids, as_pid
from nodes.load.repository.policy import COLLECTION_MODEL, POLICY, collection_policy
from nodes.load.repository.stream import Stream
from nodes.load.updates import replaces_all_files

PLACEHOLDER = "a collection that records name"  # the `change` of one; a record may take it over

_CONTROL = re.compile("[\x00-\x1f\ufffe\uffff]")


@dataclass(eq=False)
class Transfer:
    """A job while it is processed."""

    job: Job
    target: Target
    record: Record | None  # None to withdraw
    source: Item | None  # the record as its source sent it
    earlier_jobs: list[Job]  # of the same record and target, oldest first
    arrived: float = 0  # of an update
    from_release: bool = False  # an update that release 0.1.0 has applied, in whatever target
    held: Object | None = None
    updates: list[AppliedUpdate] = field(default_factory=list)  # that `held` has received
    is_replay: bool = False  # the object has been given this same input before
    is_copied: bool = False  # this job has copied the object from another target
    is_due_again: bool = False  # it ends a withdrawal, and leaves the record's own change to the next set
    wanted: Object | None = None  # None where there is nothing to send
    faults: list[RecordError] = field(default_factory=list)


class Assembler:
    """Makes the objects of one run. Several threads call it."""

    input_stream = "SOURCE"  # the stream from which a lost record can be mapped again
    hides_failures = False  # whether a record that has never gone in stays out of the exports

    def __init__(self, run: Run[Any]) -> None:
        self.run = run
        # By record id. The records of a group go in one by one, and after a failure the rest stay queued.
        self.stop_groups: dict[str, str] = {}

    def input_of(self, item: Item) -> str:
        """Changes when the source sends something else, and not when Haywain maps it in another way."""
        return " ".join([input_digest(item.raw or b""), *self.digests_of(item).values()])

    def with_digests(self, item: Item) -> Item:
        """For input from release 0.1.0, which knew content files only by their sizes and times."""
        return item

    def digests_of(self, item: Item) -> dict[str, str]:
        """Of its content files, by location, where the source has read them."""
        digests = (item.context or {}).get("digests")
        return digests if isinstance(digests, dict) else {}

    def locator(self, transfer: Transfer) -> Callable[[File], Path | None]:
        """Says where each content file is now: None if it went in before and is gone."""
        return lambda file: self.run.workspace.file.parent / file.location

    def context_to_keep(self, item: Item) -> dict[str, Any] | None:
        """What the object must store for `recovered`."""
        return item.context

    def read_back(self, item: Item, held: Object, target: Target) -> Item:
        """Adds what `recovered` needs from the object's other streams."""
        return item

    def recovered(self, item: Item, held: Object) -> Item:
        """Completes the input that has been read back from an object, for a ledger that has lost it."""
        return item

    def remember(self, id: str) -> None:
        """A lost ledger had this record, whose object is gone. If it comes again, it must get this id."""

    def remember_deleted(self, withdrawn: list[Object]) -> None:
        """A lost ledger had these objects' records as deleted. If one comes back, it must get its id."""

    def included_updates(self, item: Item) -> Collection[str]:
        """The inputs of the source's own updates that a recovered item already has in it."""
        return ()

    def pages_in(self, target: Target, held: Object) -> dict[str, int | None]:
        """The page of each file of an updated object, in its order, if the source's documents have pages."""
        return {}

    def recovered_locally(self) -> Iterator[Item]:
        """The input that the source has kept, for when no repository can give it back."""
        return iter(())

    def lost_input(self) -> list[str]:
        """After `recovered_locally`: names what went in once, and is at hand no longer."""
        return ["every push"] if self.run.source.push else []

    def namespaces(self) -> set[str]:
        """Of its PIDs, besides those that sources.yaml names."""
        return set()

    def assemble(self, transfer: Transfer, record: Record, pids: Pids, handle: str | None) -> Object:
        """A faulty file is added to `transfer.faults`."""
        if record.remove and record.update == "meta":
            raise cannot_remove(record.remove)
        own = _described(record, pids, handle, self.run.source.owner)
        wanted = self._updated(transfer, record, own) if record.update else self._owned(transfer, record, own)
        # What others have added, such as Islandora's thumbnails, stays unless it is named.
        named = {stream.name for stream in wanted.streams} | {*record.remove}
        others = transfer.held.streams if transfer.held else ()
        wanted.streams += [one for one in others if not one.content_version and one.name not in named]
        if transfer.held is None and COLLECTION_MODEL in wanted.models and POLICY not in named:
            wanted.streams.append(collection_policy(wanted.pid, self.run.source.model))
        return wanted

    def _owned(self, transfer: Transfer, record: Record, own: Object) -> Object:
        held, item = transfer.held, transfer.source or Item(record.id)
        before = (held and held.provenance) or Provenance()
        input = self.input_of(item)
        transfer.is_replay = bool(held) and before.input in (None, input)
        updates, included = transfer.updates, self.included_updates(item)
        claims = Claims(one for one in updates if one.source != own.source or one.input not in included)
        parts = parts_of(own) | self._brought(transfer, record, own.handle, claims)
        if held and not transfer.is_replay and (stay := _named(name for name in parts if name in claims)):
            self.run.result.messages.append(
                f"{record.id} has changed, but {held.pid} keeps {stay} as an update left it; "
                "change that with another update."
            )
        parts = {name: part for name, part in parts.items() if name not in claims}
        if held and updates:
            kept = {name: part for name, part in parts_of(held).items() if name in claims}
            parts = (
                dict.fromkeys(name for name in parts_of(held) if name in parts or name in kept) | parts | kept
            )
            parts["state"] = "inactive" if "state" in claims else own.state
            labels = (one.label for one in reversed(updates) if one.label and "label" in claims)
            parts["label"] = next(labels, parts["label"])
        provenance = replace(before, updates=updates, input=input, base=item.base, pushed=item.pushed)
        return with_parts(own, parts, replace(provenance, context=self.context_to_keep(item)))

    def _updated(self, transfer: Transfer, record: Record, own: Object) -> Object:
        """The object stays whose it was, and where it was."""
        held = _check_update(own, transfer.held)
        me = AppliedUpdate(
            own.source or "", record.id, self.input_of(transfer.source or Item("")), transfer.arrived, []
        )
        me.arrived = _place_of(me, transfer.updates)
        before = earlier_self(me, transfer.updates)
        since = transfer.updates[transfer.updates.index(before) + 1 :] if before else []
        is_edited_back = any((one.source, one.record) == (me.source, me.record) for one in since)
        transfer.is_replay = bool(before and before.input in ("", me.input)) and not is_edited_back
        # What an earlier text of this record wrote stays in the object, and so does its entry.
        others = [one for one in transfer.updates if one is not before]
        me = before if before and transfer.is_replay else me
        claims = Claims(one for one in others if one.arrived > me.arrived)
        if not me.input and {held.source, *(one.source for one in others if not one.input)} - {
            None,
            me.source,
        }:
            claims = _all_but_own_files(me, record, held)

        parts = parts_of(held)
        brought = self._brought(transfer, record, held.handle, claims)
        if held.source:
            brought.pop(DOCUMENT + "SOURCE", None)  # that stays the document of the object's own record
        brought |= (placing := _placing(own, held) if record.update != "pco" else {})
        brought |= {"label": own.label} if record.describes else {}
        brought |= {"state": "inactive"} if record.inactive else {}
        removed = [FILE + Names().take(name) for name in record.remove]
        if not transfer.is_replay:
            gone = Claims(
                one for one in transfer.updates if one.record == me.record or one.arrived > me.arrived
            )
            _check_removals(held, [name for name in removed if name not in parts and name not in gone])
            me.parts, me.label = [*brought, *removed], brought.get("label")
            self._tell_of_later(me, claims, held.pid)
            me.context = self.context_to_keep(transfer.source) if transfer.source else None
            old = [one for name in me.parts if isinstance(one := parts.get(name), Stream) and one.is_file]
            me.displaced = sorted(
                {*filter(None, map(identity_of, old)), *(before.displaced if before else ())}
            )
            # An object that the release wrote has lost those files already, and may have gained others since.
            if replaces_all_files(record, from_release=transfer.from_release) and not held.is_from_release:
                removed += [name for name in parts if name.startswith(FILE) and name not in brought]
                me.parts.append(f"{FILE}*")
        elif me.input:  # mapped again, it writes no further files, but its parent may have come since
            me = replace(me, parts=list(dict.fromkeys([*me.parts, *placing])))
            me.label = brought.get("label", me.label)
            claimed = Claims([me])
            brought = {name: part for name, part in brought.items() if name in claimed or FILE not in name}
            removed = [name for name in removed if name in claimed]
        parts |= {name: part for name, part in brought.items() if name not in claims}
        parts = {name: part for name, part in parts.items() if name in claims or name not in removed}
        updates = sorted([*others, me], key=lambda one: one.arrived)
        return with_parts(held, parts, replace(held.provenance or Provenance(), updates=updates))

    def _tell_of_later(self, update: AppliedUpdate, later: Claims, pid: str) -> None:
        if kept := _named(part for part in update.parts if part in later):
            self.run.result.messages.append(
                f"{update.record} keeps its place among the updates, so {pid} keeps {kept}, which a later "
                "update has written; change that with a new update."
            )

    def _brought(self, transfer: Transfer, record: Record, handle: str | None, claims: Claims) -> Parts:
        """The record's documents and files."""
        names, parts = Names(), {}
        if record.update != "pco":
            mods = to_mods(
                as_description_of(transfer.held, record, self.run.source), self.run.source.mods, handle
            )
            parts = {part_of(stream): stream for stream in documents(record, mods, transfer.source, names)}
            if not record.describes:
                del parts[DOCUMENT + "MODS"], parts[DOCUMENT + "DC"]
        if record.update and transfer.held:
            names.reserve(s.name for s in transfer.held.streams if s.content_version and not s.is_file)
        return parts | dict(self._files(transfer, record, names, claims) if record.update != "meta" else ())

    def _files(
        self, transfer: Transfer, record: Record, names: Names, claims: Claims
    ) -> Iterator[tuple[str, Stream | str | None]]:
        """A file that is claimed is not looked at, and comes as None."""
        held = {stream.name: stream for stream in transfer.held.streams} if transfer.held else {}
        link_names, locate = Names(), self.locator(transfer)
        digests = self.digests_of(transfer.source) if transfer.source else {}
        for file in record.files:
            name = (names if file.is_local else link_names).take(file.name)
            if FILE + name in claims:
                yield FILE + name, None
            elif not file.is_local:
                yield FILE + name, one_line(file.location)
            else:
                known = held.get(name), transfer.is_replay, digests.get(file.location)
                try:
                    yield FILE + name, content_file(record, file, name, locate(file), *known)
                except RecordError as error:
                    transfer.faults.append(error)


def _named(parts: Iterable[str]) -> str:
    """The description and the files among these parts, for a message."""
    names = ("its description" if part == DOCUMENT + "MODS" else part.partition(FILE)[2] for part in parts)
    return ", ".join(filter(None, names))


def _placing(update: Object, held: Object) -> Parts:
    """What an update says of the object's place among others."""
    parents = [pid for pid in update.parents if pid != held.pid]
    sequence = update.sequence if parents or held.parents else None
    placing = {
        "models": update.models,
        "parents": parents,
        "sequence": sequence,
        "relations": update.relations,
    }
    return {name: value for name, value in placing.items() if value}


def earlier_self(update: AppliedUpdate, applied: list[AppliedUpdate]) -> AppliedUpdate | None:
    """The entry of the same content, under whatever name."""
    same = (one for one in applied if one.input or one.record == update.record)
    return next((one for one in same if one.identity in (update.identity, (update.source, ""))), None)


def _all_but_own_files(update: AppliedUpdate, record: Record, held: Object) -> Claims:
    """Release 0.1.0 kept no order between sources, and only a file shows which record has written it."""
    own = {part_of(stream) for stream in held.streams if is_file_of(record, stream)}
    files = {FILE + Names().take(file.name) for file in record.files}
    return Claims([replace(update, parts=[*({*parts_of(held), *files} - own), f"{DOCUMENT}*"])])


def _place_of(update: AppliedUpdate, applied: list[AppliedUpdate]) -> float:
    """Other files under the same text make no new update, unless it has been handed in again."""
    own = [one for one in applied if (one.source, one.record) == (update.source, update.record)]
    is_same = own and own[-1].input.split()[:1] == update.input.split()[:1] and TURN not in update.input
    return own[-1].arrived if is_same else update.arrived


def _described(record: Record, pids: Pids, handle: str | None, source: str) -> Object:
    return Object(
        pid=(pid := pids.of(record.id)),
        label=label_of(record),
        state="inactive" if record.inactive else "active",
        handle=handle,
        models=[as_pid(record.model) or one_line(record.model)] if record.model else [],
        collections=sorted({pids.of_collection(name) for name in record.collections} - {pid}),
        parents=[pids.of_parent(record.parent)] if record.parent not in (None, "", record.id) else [],
        sequence=record.sequence,
        relations=sorted({(_xml_name(one.type), pids.of(one.target)) for one in record.relations}),
        source=source,
        record=one_line(record.id),
    )


def as_description_of(held: Object | None, record: Record, source: Source) -> Record:
    """An update's MODS names the object's own record, as in the exports."""
    if record.update and held and held.record and held.source == source.owner:
        return replace(record, id=held.record)
    return record


def _check_update(own: Object, held: Object | None) -> Object:
    if held is None:
        detail = f"It updates {own.pid}, which is not in the repository; correct the PID and run again."
        raise RecordError("UNKNOWN_PID", detail)
    if own.collections and not set(own.collections) & set(held.collections):
        fault = f"It updates {held.pid}, which is not in {', '.join(own.collections)}"
        raise RecordError("WRONG_COLLECTION", f"{fault}; correct one of them.")
    return held


def cannot_remove(names: Iterable[str]) -> RecordError:
    """A removal may be a takedown, so one that would be ignored fails."""
    fault = f"It removes {', '.join(names)}, which only an update of the type `all` or `pco` does"
    return RecordError("CANNOT_REMOVE", f"{fault}; send it as one.")


def _check_removals(held: Object, absent: list[str]) -> None:
    others = {stream.name for stream in held.streams if not stream.content_version}
    if unknown := sorted({name.removeprefix(FILE) for name in absent} - others):
        detail = f"It removes {', '.join(unknown)}, but {held.pid} has no such file; correct the name."
        raise RecordError("UNKNOWN_FILE", detail)


def placeholder(pid: str, name: str, member: Record) -> Object:
    mods = to_mods(Record(pid, title=(label := one_line(name))))
    streams = [document("MODS", mods), document("DC", to_dublin_core(mods))]
    streams.append(collection_policy(pid, member.model))
    return Object(pid=pid, label=label, models=[COLLECTION_MODEL], streams=streams, change=PLACEHOLDER)


def label_of(record: Record) -> str:
    return one_line(record.title or record.id)


def one_line(text: str) -> str:
    return _CONTROL.sub(" ", text).strip()


def _xml_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]|^(?![A-Za-z])", "_", text)
