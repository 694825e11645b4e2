"""Gives a lost ledger its documents back: from their objects, or else from `completed`."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from pathlib import Path

import msgspec

from haywain.batch import XML, Item
from haywain.config.targets import targets_of
from haywain.errors import Unreadable
from haywain.files import file_signature
from haywain.ledger.submissions import Submission, Submissions
from haywain.record import File
from haywain.run import Run
from nodes.content.checks import content_fault
from nodes.extract.locations import Locator, signature_of
from nodes.load.repository.content import Names, digest_in, signature_digest
from nodes.load.repository.model import Object
from nodes.load.repository.parts import DOCUMENT, Claims, part_of
from nodes.load.repository.received import Received
from nodes.sources.mets.documents import ADDS, MetsDocument, document_at, documents_of
from nodes.sources.mets.items import PUSHED, ItemBuilder
from nodes.sources.mets.journal import Completed, Journal
from nodes.sources.mets.manifest import FileContext, FileScanner
from nodes.sources.mets.moved import AWAY, PLACES
from nodes.sources.mets.moves import names_like
from nodes.sources.mets.settings import MetsSource
from nodes.sources.mets.space import BatchSet, files_in, is_xml, printable_name, sets_of

GONE = "gone"  # the signature of a file that only the object has
_DERIVED_PID = re.compile(r"[A-Za-z0-9.-]+:[0-9a-f]{16}")


class Recoverer:
    def __init__(self, run: Run[MetsSource]) -> None:
        self.run, self.submissions = run, Submissions(run.ledger)

    def from_object(self, item: Item, held: Object) -> Item:
        """The object's METS describes it with all its updates, and now stands for them."""
        document = next(documents_of(item.raw or b""))
        is_update = document.command not in ADDS
        document.command = "normal" if is_update else document.command
        every_group = msgspec.structs.replace(self.run.source.with_options(), file_groups=[])
        context = FileContext(self.run.workspace.file.parent, every_group)
        context.locator = Locator(nowhere := self.run.folder / "files", [nowhere])
        manifest = FileScanner(document, context).manifest
        manifest.descriptions = (item.context or {}).get("descriptions", {})
        streams = {stream.name: stream for stream in held.streams}
        names = Names(one.name for one in held.streams if one.content_version and not one.is_file)
        manifest.faults, manifest.signatures, manifest.left_by_update = [], {}, is_update
        manifest.inactive = (
            held.provenance.written.get("state") if held.provenance else held.state
        ) == "inactive"
        named = [(file, streams.get(names.take(file.name))) for file in manifest.files]
        # After an update by release 0.1.0, the METS may name only some of the object's files.
        listed, linked = {stream.name for _, stream in named if stream}, {file.location for file, _ in named}
        unlisted = (one for one in held.streams if one.is_file and one.name not in listed)
        named += [(File(one.name, "", one.media_type, role=one.role, page=one.page), one) for one in unlisted]
        named += [(File(url.rpartition("/")[2], url), None) for url in held.links if url not in linked]
        manifest.files = [file for file, stream in named if stream or file.location in held.links]
        for file, stream in named:
            if stream:
                places = self._completed.get((stream.content_version or "").rpartition("-")[2], [])
                path = next((path for path in places if _is_named(path, stream.filename)), None)
                file.location = (
                    context.location(path) if path else f"{held.pid}/{stream.filename or stream.name}"
                )
                manifest.signatures[file.location] = signature_of(path) if path else GONE
                if digest := digest_in(stream):
                    manifest.digests[file.location] = digest
        if provenance := held.provenance:
            manifest.input, manifest.updates = provenance.input, [one.input for one in provenance.updates]
            manifest.undone = [
                mark for key, mark in provenance.undone.items() if key == f"{held.source} {item.id}"
            ]
            if provenance.updates:
                claims = Claims(provenance.updates)
                headers = [one.context for one in provenance.updates if DOCUMENT + "MODS" in one.parts]
                manifest.header = headers[-1] if headers else None
                manifest.own_files = [
                    file.name for file, stream in named if stream and part_of(stream) not in claims
                ]
        item.context = manifest.as_context()

        submission = self.submission_of(item.id, may_be_pushed=item.pushed)
        submission.completed = msgspec.json.encode(item.context) if submission.scope else None
        submission.sequence = submission.sequence or self.submissions.last_sequence() + 1
        item.pushed = submission.scope == PUSHED
        self.submissions.save([submission])
        return item

    def note_away(self, withdrawn: list[Object]) -> None:
        away = {
            one.record: ((one.provenance and one.provenance.input) or "").partition(" ")[0]
            for one in withdrawn
            if one.record and not self.submission_of(one.record, may_be_pushed=False).scope
        }
        if away:
            self.run.ledger.save_notes({AWAY: self.run.ledger.note(AWAY, {}) | away})

    def submission_of(self, id: str, *, may_be_pushed: bool) -> Submission:
        """The one that the ledger has, or else what the id tells."""
        name, _, digest = id.rpartition("@")
        if not name or "#" in name or not re.fullmatch("[0-9a-f]{16}", digest):
            scope = ""
        elif may_be_pushed and not any(name.startswith(f"{one.key}/") for one in sets_of(self.run)):
            scope = PUSHED
        else:
            scope = "/".join(name.split("/")[:2])
        return self.submissions.by_id([id]).get(id) or Submission(id, scope, digest * bool(scope))

    @cached_property
    def _completed(self) -> dict[str, list[Path]]:
        """By the digest of their signatures, which a stream's content version ends in."""
        found = defaultdict(list)
        for batch_set in sets_of(self.run):
            for path in (*files_in(batch_set.completed), *files_in(batch_set.files)):
                found[signature_digest(file_signature(path))].append(path)
        return found

    def from_completed(self) -> Iterator[Item]:
        (journal := Journal(self.run)).restore()
        logged = {(one.scope, one.digest): one for one in journal.logged() if isinstance(one, Completed)}
        for batch_set in sets_of(self.run):
            institution = (
                None
                if batch_set.root.parent.samefile(self.run.workspace.file.parent)
                else batch_set.institution
            )
            builder = ItemBuilder(self.run, batch_set.key, institution)
            for batch in builder.batches(self._completed_in(batch_set, builder, logged)):
                yield from batch.items

    def lost(self) -> Iterator[str]:
        """The ids that only the journal has: of completed documents, and of updates taken from a folder."""
        ids = {one.id for one in Journal(self.run).logged() if isinstance(one, Completed)}
        updates = [one for one in self.submissions.pending_or_updates(besides=PUSHED) if not one.scope]
        places, folder = self.run.ledger.note(PLACES, {}), self.run.path
        for one in updates if folder and folder.is_dir() else ():
            is_in = any(update.record == one.id for update in Received(self.run).of(one.pid or ""))
            if folder and not (is_in or (folder / places.get(one.id, one.id).rpartition("#")[0]).exists()):
                ids.add(one.id)
        return iter(sorted(ids - self.run.ledger.entries(ids).keys()))

    def _completed_in(
        self, batch_set: BatchSet, builder: ItemBuilder, logged: dict[tuple[str, str], Completed]
    ) -> Iterator[Item]:
        bases = [batch_set.completed, batch_set.files, batch_set.root]
        locator = Locator(batch_set.root, bases, search=batch_set.completed)
        context, chosen = FileContext(self.run.workspace.file.parent, batch_set.options, locator), set()
        for path, document in _documents_in(batch_set.completed):
            # Only the folder that it came in said that it is an update.
            if document.command == "normal" and (batch_set.key, document.digest) not in logged:
                update = document_at(path, "all")
                is_known = document.objid in chosen or _DERIVED_PID.fullmatch(document.objid)
                document = update if is_known or (batch_set.key, update.digest) in logged else document
            if document.command == "pidInOBJID":
                chosen.add(document.objid)
            submission = builder.by_content(f"{batch_set.key}/{printable_name(path.name)}", document.digest)
            if entry := logged.get((batch_set.key, document.digest)):
                if not submission.completed or msgspec.json.decode(submission.completed) != entry.context:
                    submission.id, submission.completed = entry.id, msgspec.json.encode(entry.context)
                    yield Item(entry.id, document.raw, context=entry.context, media_type=XML)
            elif not submission.completed:
                self._tell_namesakes_apart(scanner := FileScanner(document, context), batch_set)
                item = builder.item(submission, scanner, fresh=False)
                submission.completed = None if scanner.manifest.faults else msgspec.json.encode(item.context)
                yield item

    def _tell_namesakes_apart(self, scanner: FileScanner, batch_set: BatchSet) -> None:
        """Of the files that a move has numbered, only a checksum tells which is the document's."""
        manifest, context = scanner.manifest, scanner.context
        for file in (file for file in manifest.files if file.is_local):
            paths = list(takewhile(os.path.lexists, names_like(context.workspace / file.location)))
            if len(paths) < 2 or not paths[0].is_relative_to(batch_set.completed):
                continue
            copies = (msgspec.structs.replace(file, location=context.location(path)) for path in paths)
            fitting = (one for one in copies if one.checksum and not content_fault(one, context.workspace))
            manifest.signatures.pop(file.location, None)
            if own := next(fitting, None):
                file.location = own.location
                manifest.signatures[own.location] = signature_of(context.workspace / own.location)
            elif targets_of(self.run.workspace, self.run.source):
                detail = f"Its file may be {file.location} or {paths[1].name}; hand both in again."
                manifest.faults.append(("AMBIGUOUS_LOCATION", detail))
            else:  # its record says where the file was when it came, as it did before
                file.location = context.location(batch_set.files / paths[0].relative_to(batch_set.completed))
                manifest.signatures[file.location] = GONE


def _documents_in(folder: Path) -> Iterator[tuple[Path, MetsDocument]]:
    """Oldest first. Other XML files there are content."""
    for path in sorted(filter(is_xml, files_in(folder)), key=lambda path: path.stat().st_mtime_ns):
        with suppress(Unreadable):
            yield path, document_at(path, "normal")


def _is_named(path: Path, filename: str | None) -> bool:
    """A move may have numbered it. Fedora 3 keeps no file name."""
    wanted = Path(filename or path.name)
    return bool(re.fullmatch(rf"{re.escape(wanted.stem)}(-\d+)?{re.escape(wanted.suffix)}", path.name))
