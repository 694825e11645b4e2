"""Digests of content files, so that a delivery is known by its bytes and not by its file times."""

from contextlib import suppress

import msgspec

from haywain.config.targets import targets_of
from haywain.files import file_signature
from haywain.ledger.objects import Objects
from haywain.ledger.submissions import Submissions
from haywain.run import Run
from nodes.content.checks import digest_of
from nodes.sources.mets.documents import UPDATES
from nodes.sources.mets.manifest import FileManifest
from nodes.sources.mets.settings import MetsSource


class FileDigests:
    """A file is read again only once it has been written, moved or touched."""

    def __init__(self, run: Run[MetsSource]) -> None:
        self.run, self.submissions = run, Submissions(run.ledger)
        self._has_targets = bool(targets_of(run.workspace, run.source))
        self._is_upgraded = run.ledger.note("from release") or Objects(run.ledger).has_released_records
        self._unsaved: dict[str, tuple[str, str]] = {}

    def add_to(self, manifest: FileManifest, id: str) -> None:
        """A stated checksum serves as it is. Without a target, only the order of updates needs digests."""
        if manifest.faults or not (self._has_targets or manifest.command in UPDATES):
            return
        for file in manifest.files:
            if manifest.signatures.get(file.location) and not file.checksum:
                with suppress(OSError):  # the ingest reports it
                    if digest := self._digest(file.location, manifest, id):
                        manifest.digests[file.location] = digest

    def save(self) -> None:
        self.submissions.save_digests(self._unsaved)
        self._unsaved = {}

    def _digest(self, location: str, manifest: FileManifest, id: str) -> str:
        path = self.run.workspace.file.parent / location
        state = str(file_signature(path, with_ctime=True))
        known = self._unsaved.get(location) or self.submissions.digest_of(location)
        if known and known[0] == state:
            return known[1]
        digest = ""
        if known or not self._is_from_release(location, manifest, id):
            digest = digest_of(path, self.run.check_cancelled)
        self._unsaved[location] = state, digest
        return digest

    def _is_from_release(self, location: str, manifest: FileManifest, id: str) -> bool:
        """Such a file is known by its signature until it changes, so that an upgrade is no new delivery."""
        ledger = self.run.ledger
        may_be = self._is_upgraded or manifest.command in UPDATES
        items = ledger.items(ledger.entries([id]).values()) if may_be else ()
        return any(
            not (stored.digests or stored.input)
            and stored.signatures.get(location) == manifest.signatures[location]
            for stored in (msgspec.convert(item.context or {}, FileManifest) for item in items)
        )
