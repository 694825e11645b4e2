"""Makes objects of documents that may have come long ago: replayed, retried, or for a new target."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from lxml import etree
from msgspec.structs import replace

from haywain import xml
from haywain.batch import Item
from haywain.errors import RecordError, Unreadable
from haywain.ledger.inputs import TURN
from haywain.ledger.objects import Objects
from haywain.ledger.submissions import Submissions
from haywain.metadata.mets import ROOTS
from haywain.record import File, Record
from haywain.run import Run
from nodes.content.checks import digest_of
from nodes.extract.locations import check_within, signature_of
from nodes.load.repository.assemble import Assembler, Transfer
from nodes.load.repository.content import Names, document
from nodes.load.repository.model import Object, Provenance, Target, Unsupported
from nodes.load.repository.parts import DOCUMENT, FILE, Claims, part_of
from nodes.load.repository.pids import Pids
from nodes.load.repository.stream import Stream
from nodes.sources.mets.claims import CONTESTED
from nodes.sources.mets.contents import files_in_order, href_of, pages_by_id, pages_of
from nodes.sources.mets.documents import UPDATES
from nodes.sources.mets.items import PUSHED
from nodes.sources.mets.manifest import FileManifest, completed_manifest, is_description
from nodes.sources.mets.mapping import header_of, sections_of, wrap_references
from nodes.sources.mets.merge import MAP, PAGE, gaps_left, is_described_by_a_part, merge, merged_records
from nodes.sources.mets.recover import GONE, Recoverer
from nodes.sources.mets.references import metadata_parts, referenced_files
from nodes.sources.mets.settings import MetsSource
from nodes.sources.mets.space import sets_of

_INSIDE = DOCUMENT + "METS/"  # before the name of a map or a description that an update has written


class MetsAssembler(Assembler):
    input_stream = "METS"
    hides_failures = True

    def __init__(self, run: Run[MetsSource]) -> None:
        super().__init__(run)
        self.submissions, self.home = Submissions(run.ledger), run.workspace.file.parent
        self.recoverer = Recoverer(run)
        if waiting := self.submissions.waiting():
            stopping = {batch_set.key for batch_set in sets_of(run) if batch_set.options.stop_on_error}
            self.stop_groups = {id: scope for id, scope in waiting.items() if scope in stopping}

    def input_of(self, item: Item) -> str:
        """An update that is handed in again after a later one takes a new turn. A listed one never does."""
        manifest = msgspec.convert(item.context, FileManifest)
        known = self.submissions.by_id([item.id]).values() if manifest.sequence else ()
        turn = f"{TURN}{manifest.arrived or manifest.sequence}" if any(one.scope for one in known) else ""
        return manifest.input_digest(item.raw or b"") + turn

    def with_digests(self, item: Item) -> Item:
        """A file of the same size may only have been copied, so it counts as the one that came."""
        manifest = msgspec.convert(item.context, FileManifest)
        for location in (file.location for file in manifest.files if not file.checksum):
            signature = manifest.signatures.get(location, "")
            path = self.home / (self.submissions.moved_to(location, signature) or location)
            if signature and signature.split()[:1] == signature_of(path).split()[:1]:
                with suppress(OSError):
                    manifest.digests[location] = digest_of(path, self.run.check_cancelled)
        for submission in self.submissions.by_id([item.id]).values():
            if (completed := completed_manifest(submission)) and completed.signatures == manifest.signatures:
                submission.completed = msgspec.json.encode(
                    replace(completed, digests=manifest.digests).as_context()
                )
                self.submissions.save([submission])
        return replace(item, context=manifest.as_context())

    def context_to_keep(self, item: Item) -> dict[str, Any] | None:
        """The object's METS and files say it all, but for the header of an update."""
        return header_of(item.xml()) if (item.context or {}).get("command") in UPDATES else None

    def read_back(self, item: Item, held: Object, target: Target) -> Item:
        """A description may lie in a file of its own."""
        descriptions = {}
        with suppress(Unreadable):
            for reference, stream in referenced_files(item.xml(), held.streams).items():
                with suppress(Unreadable):
                    if is_description(reference) and not stream.edited:
                        root = xml.read(b"".join(target.read(held, stream))).root
                        descriptions[href_of(reference)] = xml.to_bytes(root).decode()
        return replace(item, context={"descriptions": descriptions})

    def recovered(self, item: Item, held: Object) -> Item:
        return self.recoverer.from_object(item, held)

    def remember(self, id: str) -> None:
        self.submissions.save([self.recoverer.submission_of(id, may_be_pushed=bool(self.run.source.push))])

    def remember_deleted(self, withdrawn: list[Object]) -> None:
        self.recoverer.note_away(withdrawn)

    def included_updates(self, item: Item) -> list[str]:
        return list((item.context or {}).get("updates", ()))

    def pages_in(self, target: Target, held: Object) -> dict[str, int | None]:
        for stream in (one for one in held.streams if one.name == "METS" and not one.edited):
            with suppress(Unsupported, Unreadable):
                return pages_by_id(xml.parse(b"".join(target.read(held, stream))))
        return {one.name: one.page for one in held.streams if one.is_file}

    def recovered_locally(self) -> Iterator[Item]:
        return self.recoverer.from_completed()

    def lost_input(self) -> list[str]:
        return [*super().lost_input(), *self.recoverer.lost()]

    def namespaces(self) -> set[str]:
        return {batch_set.institution for batch_set in sets_of(self.run)}

    def locator(self, transfer: Transfer) -> Callable[[File], Path | None]:
        """A file that has gone in is known by its signature, since another may have its name by now."""
        submission = self.submissions.by_id([transfer.job.id])[transfer.job.id]
        manifest = msgspec.convert(transfer.source and transfer.source.context, FileManifest)
        now, earlier = manifest.signatures, completed_manifest(submission) or FileManifest()
        then = {
            location: signature
            for location, signature in earlier.signatures.items()
            if earlier.digests.get(location) == manifest.digests.get(location)
        }
        held = (
            {one.name for one in transfer.held.streams if one.is_file and not one.edited}
            if transfer.held
            else ()
        )

        def locate(file: File) -> Path | None:
            if now.get(file.location) == GONE and _name_of(file.name) in held:
                return None
            if (signature := then.get(location := file.location)) is not None and signature == now.get(
                location
            ):
                if transfer.is_replay and _name_of(file.name) in held:
                    return None
                places = filter(None, [self.submissions.moved_to(location, signature), location])
                return next((self.home / p for p in places if signature_of(self.home / p) == signature), None)
            if submission.bounds and location in now:  # a link may have been put there since it was read
                check_within(self.home / location, self.home / os.fsdecode(submission.bounds), location)
                _check_unchanged(file, self.home / location, manifest)
            return self.home / location

        return locate

    def assemble(self, transfer: Transfer, record: Record, pids: Pids, handle: str | None) -> Object:
        held = transfer.held
        if record.update and held and self.submissions.by_id([record.id])[record.id].scope == PUSHED:
            self._check_sender(held)
        wanted = super().assemble(transfer, record, pids, handle)
        if held and wanted.provenance and wanted.provenance.updates and not transfer.faults:
            self._describe_files(transfer, record, held, wanted)
        return wanted

    def _check_sender(self, held: Object) -> None:
        if held.source != self.run.source.owner and held.pid.partition(":")[0] != self.run.source.namespace:
            remedy = "to let pushes do that, give the source that `namespace`"
            raise RecordError("FOREIGN_PID", f"It updates {held.pid}, which is not this source's; {remedy}.")

    def _describe_files(self, transfer: Transfer, record: Record, held: Object, wanted: Object) -> None:
        """Once an object has updates, no one document describes it, so its METS is merged from them."""
        old = {stream.name: stream for stream in held.streams}
        streams = {stream.name: stream for stream in wanted.streams}
        if transfer.is_replay and "METS" in old:
            streams["METS"] = replace(old["METS"], edited=False)
            # Release 0.1.0 gave no file a role or page, so there the documents tell.
            placed = old if any(one.input for one in transfer.updates) else old | streams
            places = {name: (stream.role, stream.page) for name, stream in placed.items()}
        elif (root := self._merged(transfer, record, wanted, old.get("METS"))) is not None:
            content = etree.tostring(root.getroottree(), xml_declaration=True, encoding="UTF-8")
            streams = {stream.name: stream for stream in wanted.streams} | {"METS": document("METS", content)}
            pages = pages_of(root)
            named = {_name(file): file for file in files_in_order(root) if _name(file) in streams}
            roles = {name: streams[name].role or (name in old and old[name].role) or None for name in named}
            places = {name: (roles[name], pages.get(file)) for name, file in named.items()}
        else:
            return
        for name in places.keys() & streams.keys():
            streams[name] = replace(streams[name], role=places[name][0], page=places[name][1])
        ranks = {name: rank for rank, name in enumerate(places)}
        wanted.streams = sorted(
            streams.values(), key=lambda one: (not one.content_version, one.is_file, ranks.get(one.name, -1))
        )

    def _merged(
        self, transfer: Transfer, record: Record, wanted: Object, old: Stream | None
    ) -> xml.Element | None:
        if (held := self._held_mets(transfer, old)) is None:
            return None
        own, updates = (
            xml.parse(record.documents["METS"].encode()),
            (wanted.provenance or Provenance()).updates,
        )
        if record.update:
            if record.update == "meta" and transfer.source:  # it brings no file for an mdRef to name
                wrap_references(own, msgspec.convert(transfer.source.context, FileManifest).descriptions)
            *_, me = (
                one for one in updates if (one.source, one.record) == (self.run.source.owner, record.id)
            )
            later = Claims(one for one in updates if one.arrived > me.arrived)
            base, update, claims = (
                held,
                own,
                Claims([replace(me, parts=[p for p in me.parts if p not in later])]),
            )
        else:
            base, update, claims = own, held, Claims(updates)
        present = {stream.name for stream in wanted.streams} | {*(wanted.provenance or Provenance()).links}
        claimed = {
            f.get("ID", ""): _name(f)
            for r in (base, update)
            for f in files_in_order(r)
            if FILE + _name(f) in claims
        }
        files, gone = (
            {id for id, name in claimed.items() if (name in present) == wish} for wish in (True, False)
        )
        describes = record.update not in (None, "pco") and DOCUMENT + "METS" in claims
        if (
            describes
            and not record.describes
            and is_described_by_a_part(base)
            and is_described_by_a_part(update)
        ):
            fault = f"It describes a part, which in {wanted.pid} stands for the whole work"
            raise RecordError("NO_TITLE", f"{fault}; name the work's description in the top div's DMDID.")

        def may_take(name: str) -> bool:
            if record.update:
                return _INSIDE + name not in later and (record.update != "pco" or not name.startswith(PAGE))
            return _INSIDE + name in claims or (name.startswith(MAP) and f"{FILE}*" in claims)

        gaps = {id: gap for one in transfer.updates for id, gap in one.gaps.items()}
        left, described = gaps_left(base, gone), metadata_parts(base, wanted.streams)
        sections = dict(sections_of(base))
        describes |= DOCUMENT + "MODS" in claims
        taken = merge(base, update, files, gone, describes, may_take, gaps, is_held=not record.update)
        if record.update:
            superseded = described - metadata_parts(base, wanted.streams) - {*me.parts}
            wanted.streams = [one for one in wanted.streams if part_of(one) not in superseded]
            # A stream may hold the metadata of a single file, which the update has replaced.
            changed = ((kind, text) for kind, text in sections_of(base) if sections.get(kind, text) != text)
            streams = (document(_name_of(kind), text.encode()) for kind, text in changed)
            renewed = {part_of(one): one for one in streams if part_of(one) not in me.parts}
            superseded.update(renewed.keys() & set(map(part_of, wanted.streams)))
            wanted.streams = [renewed.get(part_of(one), one) for one in wanted.streams]
            me.parts = list(dict.fromkeys([*me.parts, *sorted(superseded), *(_INSIDE + n for n in taken)]))
            me.gaps = {**me.gaps, **left}
        return base

    def _held_mets(self, transfer: Transfer, stream: Stream | None) -> xml.Element | None:
        """From a target that cannot be read, it is merged again from what the ledger has."""
        if not (transfer.held and stream):
            return None
        # An update by release 0.1.0 left its own METS, or none, whatever files the object then had.
        from_release = transfer.updates and not any(update.input for update in transfer.updates)
        if from_release and (root := self._mets_from_ledger(transfer.held, transfer)) is not None:
            return root
        try:
            root = xml.parse(stream.content or b"".join(transfer.target.read(transfer.held, stream)))
        except Unsupported:
            return self._mets_from_ledger(transfer.held, transfer)
        except Unreadable:
            return None
        return root if root.tag in ROOTS else None

    def _mets_from_ledger(self, held: Object, transfer: Transfer) -> xml.Element | None:
        ids = [id for id in (held.record, *(update.record for update in transfer.updates)) if id]
        found = Objects(self.run.ledger).as_mapped(self.run.ledger.entries(ids).values())
        if not (records := [found[id] for id in ids if id in found]):
            return None
        root, present = merged_records(records), {stream.name for stream in held.streams}
        local = (file.name for record in records for file in record.files if file.is_local)
        merge(
            root, root.makeelement(root.tag), (), [id for id in local if _name_of(id) not in present], False
        )
        return root


def _check_unchanged(file: File, path: Path, manifest: FileManifest) -> None:
    """Another delivery may have put a file of the same name there since the document was read."""
    if (signature := signature_of(path)) and not file.checksum:
        for reason, detail in manifest.faults:
            if reason == CONTESTED:
                raise RecordError(reason, detail)
        if signature != manifest.signatures[file.location]:
            detail = f"{file.location} has changed since the document was read; `haywain run` reads it again."
            raise RecordError("FILE_CHANGED", detail)


def _name(file: xml.Element) -> str:
    return _name_of(file.get("ID", ""))


def _name_of(id: str) -> str:
    return Names().take(id)
