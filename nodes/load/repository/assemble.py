"""What a target should hold for a record, given what it holds now."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from haywain.batch import Item
from haywain.errors import RecordError
from haywain.ledger.queue import Job
from haywain.metadata.dublin_core_writer import to_dublin_core
from haywain.metadata.mods_writer.document import to_mods
from haywain.record import Record
from haywain.run import Run
from haywain.xml_repair import FORBIDDEN_RANGES
from nodes.load.repository.content import Names, content_file, document, documents
from nodes.load.repository.model import Object
from nodes.load.repository.pids import Pids, as_pid

COLLECTION_MODEL = "islandora:collectionCModel"
PLACEHOLDER = "a collection that records name"  # the `change` of one; a record may take it over

_CONTROL = re.compile(f"[\t\n\r{FORBIDDEN_RANGES}]")


@dataclass(eq=False)
class Transfer:
    """A job while it is processed."""

    job: Job
    record: Record | None  # None to withdraw
    source: Item | None  # the record as its source sent it
    held: Object | None = None
    wanted: Object | None = None  # None where there is nothing to send
    faults: list[RecordError] = field(default_factory=list)


class Assembler:
    """Makes the objects of one run. Several threads call it."""

    def __init__(self, run: Run[Any]) -> None:
        self.run = run
        # By record id. The records of a group go in one by one, and after a failure the rest stay queued.
        self.stop_groups: dict[str, str] = {}

    def assemble(
        self,
        transfer: Transfer,
        record: Record,
        pids: Pids,
        handle: str | None,
        moved: Mapping[str, str] = {},
    ) -> Object:
        """A faulty file is added to `transfer.faults`. `moved` says where files are now, by location."""
        source, held = self.run.source, transfer.held
        wanted = _described(record, pids, handle, source.name)
        if record.update:
            wanted = _as_update(wanted, held, record.update)
        elif held and held.change != PLACEHOLDER and not is_own(held, source.name, record.id):
            detail = "is already another object's PID; choose another, or send the record as an update."
            raise RecordError("PID_TAKEN", f"{wanted.pid} {detail}")

        earlier = {stream.name: stream for stream in held.streams} if held else {}
        if record.update in ("meta", "pco"):
            keeps_files = record.update == "meta"
            wanted.streams = [s for s in earlier.values() if s.content_version and s.is_file == keeps_files]
        names = Names(stream.name for stream in wanted.streams)
        if record.update != "pco":
            mods = to_mods(record, source.mods, wanted.handle)
            wanted.streams += documents(record, mods, transfer.source, names)
        for file in (file for file in record.files if file.is_local and record.update != "meta"):
            name = names.take(file.name)
            path = self.run.workspace.file.parent / moved.get(file.location, file.location)
            try:
                wanted.streams.append(content_file(record, file, name, path, earlier.get(name)))
            except RecordError as error:
                transfer.faults.append(error)
        # What others have added, such as Islandora's thumbnails, stays unless it is named.
        replaced = {stream.name for stream in wanted.streams}
        wanted.streams += [s for s in earlier.values() if not s.content_version and s.name not in replaced]
        return wanted


def _described(record: Record, pids: Pids, handle: str | None, source: str) -> Object:
    return Object(
        pid=(pid := pids.of(record.id)),
        label=_one_line(record.title or record.id),
        state="inactive" if record.inactive else "active",
        handle=handle,
        models=[as_pid(record.model) or _one_line(record.model)] if record.model else [],
        collections=sorted({pids.of_collection(name) for name in record.collections} - {pid}),
        parents=[pids.of_parent(record.parent)] if record.parent not in (None, "", record.id) else [],
        relations=sorted({(_xml_name(one.type), pids.of(one.target)) for one in record.relations}),
        links=sorted({_one_line(file.location) for file in record.files if not file.is_local}),
        source=source,
        record=_one_line(record.id),
    )


def is_own(held: Object, source: str, id: str) -> bool:
    return (held.source, held.record) == (source, _one_line(id))


def placeholder(pid: str, name: str) -> Object:
    mods = to_mods(Record(pid, title=_one_line(name)))
    streams = [document("MODS", mods), document("DC", to_dublin_core(mods))]
    return Object(
        pid=pid, label=_one_line(name), models=[COLLECTION_MODEL], streams=streams, change=PLACEHOLDER
    )


def _as_update(wanted: Object, held: Object | None, part: str) -> Object:
    """An update changes the part that it names. The object stays whose it was, and where it was."""
    if held is None:
        detail = f"It updates {wanted.pid}, which is not in the repository; correct the PID and run again."
        raise RecordError("UNKNOWN_PID", detail)
    if wanted.collections and not set(wanted.collections) & set(held.collections):
        fault = f"It updates {held.pid}, which is not in {', '.join(wanted.collections)}"
        raise RecordError("WRONG_COLLECTION", f"{fault}; correct one of them.")
    updated = replace(held, streams=[], state="inactive" if held.state == "inactive" else wanted.state)
    if part != "meta":
        updated.links = wanted.links
    if part != "pco":
        updated.label = wanted.label
        for name in ("models", "parents", "relations"):
            setattr(updated, name, getattr(wanted, name) or getattr(held, name))
    return updated


def _one_line(text: str) -> str:
    return _CONTROL.sub(" ", text).strip()


def _xml_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]|^(?![A-Za-z])", "_", text)
