"""What a target should hold for a record, given what it holds now."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from msgspec.structs import replace

from haywain.batch import Item
from haywain.errors import RecordError
from haywain.metadata.dublin_core_writer import to_dublin_core
from haywain.metadata.mods_writer.document import to_mods
from haywain.record import Record
from haywain.run import Run
from nodes.load.repository.model import Object
from nodes.load.repository.pids import Pids, as_pid
from nodes.load.repository.streams import Names, content_file, document, documents

COLLECTION_MODEL = "islandora:collectionCModel"
PLACEHOLDER = "a collection that records name"  # the `change` of one; a record may take it over

_UNFIT = re.compile("[\x00-\x1f\ufffe\uffff]")


def assemble(
    run: Run[Any],
    record: Record,
    source: Item | None,
    pids: Pids,
    held: Object | None,
    handle: str | None,
    fail: Callable[[RecordError], None],
    moved: Mapping[str, str] = {},
) -> Object:
    """A faulty file goes to `fail`, which need not raise. `moved` says where files now lie."""
    pid = pids.of(record.id)
    wanted = Object(
        pid=pid,
        label=_fit(record.title or record.id),
        state="inactive" if record.inactive else "active",
        handle=handle,
        models=[as_pid(record.model) or _fit(record.model)] if record.model else [],
        collections=sorted({pids.of_collection(name) for name in record.collections} - {pid}),
        parents=[pids.of_parent(record.parent)] if record.parent not in (None, "", record.id) else [],
        relations=sorted(
            {(_xml_name(relation.type), pids.of(relation.target)) for relation in record.relations}
        ),
        links=sorted({_fit(file.location) for file in record.files if not file.is_local}),
        source=run.source.name,
        record=_fit(record.id),
    )
    if record.update:
        wanted = _as_update(wanted, held, record.update)
    elif held and held.change != PLACEHOLDER and not is_own(held, run.source.name, record.id):
        detail = f"{pid} is already another object's PID; choose another, or send the record as an update."
        raise RecordError("PID_TAKEN", detail)

    earlier = {stream.name: stream for stream in held.streams} if held else {}
    if record.update in ("meta", "pco"):
        wanted.streams = [s for s in earlier.values() if s.stamp and s.is_file == (record.update == "meta")]
    names = Names(stream.name for stream in wanted.streams)
    if record.update != "pco":
        wanted.streams += documents(record, to_mods(record, run.source.mods, wanted.handle), source, names)
    for file in record.files if record.update != "meta" else ():
        if file.is_local:
            name, path = (
                names.take(file.name),
                run.workspace.file.parent / moved.get(file.location, file.location),
            )
            try:
                wanted.streams.append(content_file(record, file, name, path, earlier.get(name)))
            except RecordError as error:
                fail(error)
    # What others have added, such as Islandora's thumbnails, stays unless it is named.
    replaced = {stream.name for stream in wanted.streams}
    wanted.streams += [s for s in earlier.values() if not s.stamp and s.name not in replaced]
    return wanted


def is_own(held: Object, source: str, id: str) -> bool:
    return (held.source, held.record) == (source, _fit(id))


def placeholder(pid: str, name: str) -> Object:
    mods = to_mods(Record(pid, title=_fit(name)))
    streams = [document("MODS", mods), document("DC", to_dublin_core(mods))]
    return Object(pid=pid, label=_fit(name), models=[COLLECTION_MODEL], streams=streams, change=PLACEHOLDER)


def _as_update(wanted: Object, held: Object | None, part: str) -> Object:
    """An update changes the part that it names. The object stays whose it was, and where it was."""
    if held is None:
        detail = f"It updates {wanted.pid}, which is not in the repository; correct the PID and run again."
        raise RecordError("UNKNOWN_PID", detail)
    if wanted.collections and not set(wanted.collections) & set(held.collections):
        detail = (
            f"It updates {held.pid}, which is not in {', '.join(wanted.collections)}; correct one of them."
        )
        raise RecordError("WRONG_COLLECTION", detail)
    updated = replace(held, streams=[], state="inactive" if held.state == "inactive" else wanted.state)
    if part != "meta":
        updated.links = wanted.links
    if part != "pco":
        updated.label = wanted.label
        for name in ("models", "parents", "relations"):
            setattr(updated, name, getattr(wanted, name) or getattr(held, name))
    return updated


def _fit(text: str) -> str:
    """On one line, and without the characters that XML forbids."""
    return _UNFIT.sub(" ", text).strip()


def _xml_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]|^(?![A-Za-z])", "_", text)
