"""Finds a stream's content somewhere else. Only its checksum decides which copy is good."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from haywain.config.source import Source
from haywain.errors import HaywainError
from haywain.files import file_signature
from haywain.ledger.job_log import JobLog
from haywain.ledger.ledger import Ledger
from haywain.ledger.objects import Objects
from haywain.ledger.submissions import Submissions
from haywain.metadata.mods_writer.document import to_mods
from haywain.record import Record
from nodes.load.repository.assemble import as_description_of
from nodes.load.repository.content import Names, documents
from nodes.load.repository.edits import summary
from nodes.load.repository.fixity import AuditedTarget
from nodes.load.repository.model import Object, Target, Unsupported
from nodes.load.repository.policy import POLICY
from nodes.load.repository.stream import Stream, file_blocks, spooled

Blocks = Iterable[bytes]  # read only when it is iterated
UNAVAILABLE = (HaywainError, Unsupported, OSError)


@contextmanager
def good_copy(
    ledger: Ledger,
    source: Source,
    target: Target,
    others: Iterable[Target],
    held: Object,
    stream: Stream,
    folder: Path,
) -> Iterator[Stream | None]:
    """The stream with verified content, which lies in a temporary file in `folder`; or None."""
    local = _local(ledger, source, target.workspace.file.parent, held, stream)
    for blocks in chain(local, _in_targets([*others, target], held.pid, stream)) if stream.fixity else ():
        with _verified(stream, blocks, folder) as copy:
            if copy:
                yield copy
                return
    yield None


@contextmanager
def _verified(stream: Stream, blocks: Blocks, folder: Path) -> Iterator[Stream | None]:
    with ExitStack() as stack:
        try:
            (copy := stack.enter_context(spooled(stream, blocks, folder))).verify()
        except UNAVAILABLE:
            yield None
        else:
            yield copy


def _in_targets(targets: Iterable[Target], pid: str, stream: Stream) -> Iterator[Blocks]:
    for target in targets:
        with suppress(*UNAVAILABLE):
            if (held := target.get(pid)) is None:
                continue
            yield from (target.read(held, one) for one in held.streams if one.name == stream.name)
            if isinstance(target, AuditedTarget):
                yield from target.copies(held, stream)


def _local(ledger: Ledger, source: Source, home: Path, held: Object, stream: Stream) -> Iterator[Blocks]:
    """The documents that the ledger has or can make again, and the files that were delivered."""
    objects = Objects(ledger)
    ids = [
        *filter(None, [JobLog(ledger).owner_of(held.pid)]),
        *(one.id for one in objects.contributions_to(held.pid)),
    ]
    entries = list(ledger.entries(ids).values())
    items = {item.id: item for item in ledger.items(entries)}
    records: list[Record] = [*objects.as_mapped(entries).values(), *ledger.records(entries).values()]
    records += ledger.records(entries, earlier=True).values()
    for record in records if not stream.is_file else ():
        mods = to_mods(as_description_of(held, record, source), source.mods, held.handle)
        yield from ([one.content or b""] for one in documents(record, mods, items.get(record.id), Names()))

    filename = Path(stream.filename or stream.name).name
    files = (file for record in records for file in record.files if file.is_local)
    places = [
        file.location for file in files if stream.name == file.name or filename == Path(file.location).name
    ]
    yield from map(file_blocks, delivered_files(ledger, home, places, filename, stream.size))


def delivered_files(
    ledger: Ledger, home: Path, locations: list[str], filename: str, size: int | None
) -> Iterator[Path]:
    """Where a delivered file may be now, the likeliest first. Any of them may be another file."""

    def places() -> Iterator[str]:
        yield from locations
        for location in locations:
            yield from Submissions(ledger).moves_of(location)
        yield from Submissions(ledger).places_of(filename)  # which reads the whole table

    seen = set[str]()
    for place in places():
        if place not in seen and (signature := file_signature(home / place)) and size in (None, signature[0]):
            yield home / place
        seen.add(place)


def copy_object(
    twin: Object, origin: Target, target: Target, change: str | None, held: Object | None
) -> bool:
    """Writes another target's object as the work of that `change`. False if its content is not sound."""
    target.scratch.mkdir(parents=True, exist_ok=True)
    theirs = [one for one in held.streams if not one.content_version] if held else []
    with ExitStack() as stack:
        streams = []
        for stream in twin.streams:
            if stream.content_version or (stream.name == POLICY and not held):
                try:
                    one = stack.enter_context(spooled(stream, origin.read(twin, stream), target.scratch))
                    one.verify()
                    streams.append(one if one.is_file else _as_document(one))
                except UNAVAILABLE:
                    return False
        streams += [one for one in theirs if one.name not in {stream.name for stream in streams}]
        copy = target.as_stored(replace(twin, streams=streams, change=change))
        if copy.provenance:
            copy.provenance = replace(copy.provenance, written=summary(copy))
        target.put(copy, held)
    return True


def _as_document(copy: Stream) -> Stream:
    """Verified, and then as if it were new. Fedora 3 rewrites some documents, so they state no checksum."""
    return replace(copy, content=b"".join(copy.blocks()), path=None, checksum=None, sha512=None)
