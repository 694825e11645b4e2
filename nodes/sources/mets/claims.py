"""Which delivery a content file belongs to, when documents of several deliveries name it.

A delivery is all that waits in a set when a run lists it. It is known by the newest ctime among those.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec

from haywain.ledger.submissions import SetFile, Submissions
from haywain.record import File
from nodes.content.checks import content_fault
from nodes.extract.locations import signature_of
from nodes.sources.mets.documents import ADDS
from nodes.sources.mets.manifest import FileContext, FileManifest, FileScanner
from nodes.sources.mets.outline import Outline
from nodes.sources.mets.space import BatchSet, Leftover, files_in, printable_name

CONTESTED = "CONTESTED_FILE"


class _Claim(NamedTuple):
    path: Path  # of the document
    delivery: int
    signature: str  # of the content file when the document took it; empty if it has not


class Claims:
    def __init__(
        self,
        batch_set: BatchSet,
        context: FileContext,
        submissions: Submissions,
        earlier: Iterable[SetFile],
        arrivals: Callable[[], Iterable[tuple[Path, Outline]]],
    ) -> None:
        """`arrivals` gives the waiting documents that are neither known nor corrections."""
        self._set, self._context, self._submissions = batch_set, context, submissions
        self._arrivals, self._deliveries = arrivals, set[int]()
        self._known: dict[str, list[_Claim]] = defaultdict(list)
        self._vouched: set[tuple[str, int]] = (
            set()
        )  # locations, by the delivery of a document that came again
        self._leftovers, self._named = batch_set.leftovers(submissions.ledger), set[str]()
        for file in earlier:
            self._deliveries.add(delivery := file.delivery or 0)
            path = batch_set.path_of(file.name)
            is_touched = signature_of(path) not in ("", file.signature)
            for location, signature in content_of(file).items():
                self._known[location].append(_Claim(path, delivery, signature))
                self._vouched.update([(location, delivery)] * is_touched)
                if signature and file.in_failed_folder and not path.exists():  # it may have been given up
                    self._leftovers[location] = Leftover(signature, delivery, is_named=True)

    def delivery_of(self, path: Path) -> int:
        """Of a file that has not been read. An earlier run may have listed it, and then stopped."""
        changed = self._changed(path) if self._deliveries else 0
        return min((one for one in self._deliveries if one >= changed), default=self._newest)

    def settle(
        self, scanner: FileScanner, now: SetFile, before: SetFile | None, *, is_repeat: bool
    ) -> dict[str, str]:
        """Fails the document for each file that may be another's. Returns the signatures of its own."""
        delivery, path = now.delivery or 0, self._set.path_of(now.name)
        if not before or before.name != now.name:
            self._vouched.update((location, delivery) for location in scanner.signatures())
        had, own = content_of(before) if before else {}, scanner.signatures()
        files = {file.location: file for file in scanner.manifest.files}
        left = set() if is_repeat else self._left_behind(scanner.manifest, delivery, had)
        self._named.update(own)
        for location, signature in own.items():
            if signature in ("", had.get(location)):
                continue
            if before:
                other = self._later_owner(location, signature, delivery, path)
            else:
                other = self._earlier_owner(location, signature, delivery)
            fault, file = other and _explain(location, other), files.get(location)
            is_lone = not other and (location, delivery) not in self._vouched
            if is_lone and file and not file.checksum and self._is_common_name(location):
                fault = _explain_lone(location, self._set.shown(path))
            if not fault and location in left:
                fault = _explain_left(location)
            if fault and not self._is_proven(file):
                own[location] = ""
                if file:
                    scanner.manifest.faults.append((CONTESTED, fault))
        return own

    def leftovers(self, present: dict[str, str]) -> dict[str, Leftover]:
        """After reading. `present` is what `in_files` gave before."""
        series = set(map(_series, self._named))
        unnamed = (one for one in present if one not in self._named)
        found = {
            one: Leftover(present[one], self._newest, is_named=False)
            for one in unnamed
            if _series(one) in series or self._is_common_name(one)
        }
        return {
            name: one
            for name, one in (found | self._leftovers).items()
            if signature_of(self._context.workspace / name) == one.signature
            and not self._submissions.is_taken(name, one.signature)
        }

    def in_files(self) -> dict[str, str]:
        """The signatures of the files that lie beside a delivery."""
        paths = files_in(self._set.files) if self._newest else ()
        found = ((self._context.location(path), signature_of(path)) for path in paths)
        return {location: state for location, state in found if location == printable_name(location)}

    def _left_behind(self, manifest: FileManifest, delivery: int, had: dict[str, str]) -> set[str]:
        """The files of a document that an earlier delivery seems to have left."""
        own = {location: state for location, state in manifest.signatures.items() if state}
        noted = {one: old for one in own if (old := self._leftovers.get(one)) and old.delivery < delivery}
        left = {one for one in noted if noted[one].signature == own[one]}
        # If it has neither overwritten one nor been refused one, they may be its own: sent ahead, say.
        if left and left == noted.keys() and "" not in map(had.get, left):
            left = {one for one in left if not noted[one].is_named}
            if not any(map(self._submissions.was_used, own.keys() - self._shared(own, own))):
                left = set() if left == own.keys() else set(filter(self._is_number, left))
        return left | self._shared(filter(self._is_number, own if manifest.command in ADDS else ()), own)

    def _shared(self, locations: Iterable[str], signatures: dict[str, str]) -> set[str]:
        """Those that a completed document has too."""
        return {one for one in locations if self._submissions.is_taken(one, signatures[one])}

    def _is_common_name(self, location: str) -> bool:
        """Whether the next delivery may well use it too."""
        return self._is_number(location) or self._submissions.was_used(location)

    def _is_number(self, location: str) -> bool:
        path = self._context.workspace / location
        name = path.relative_to(self._set.files) if path.is_relative_to(self._set.files) else Path(path.name)
        return not any(map(str.isalpha, str(name.with_suffix(""))))

    def _earlier_owner(self, location: str, signature: str, delivery: int) -> str | None:
        """A new document takes a file unless it came with another delivery, and has been no one else's."""
        holders = [claim for claim in self._known.get(location, ()) if claim.signature == signature]
        other = self._first_other(holders, delivery)
        return None if other and self._submissions.is_taken(location, signature) else other

    def _later_owner(self, location: str, signature: str, delivery: int, path: Path) -> str | None:
        """A document that is tried again takes a new file only if no other delivery names it."""
        if self._submissions.is_taken(location, signature):
            return "a document that has been completed"
        claims = [*self._known.get(location, ()), *self._new.get(location, ())]
        return self._first_other((claim for claim in claims if claim.path != path), delivery)

    def _first_other(self, claims: Iterable[_Claim], delivery: int) -> str | None:
        others = (claim.path for claim in claims if claim.delivery != delivery and claim.path.exists())
        return next(map(self._set.shown, others), None)

    def _is_proven(self, file: File | None) -> bool:
        return bool(file and file.checksum and not content_fault(file, self._context.workspace))

    @cached_property
    def _new(self) -> dict[str, list[_Claim]]:
        claims = defaultdict(list)
        for path, outline in self._arrivals():
            claim = _Claim(path, self.delivery_of(path), "")
            for found in self._set.files_of(outline):
                claims[self._context.location(found)].append(claim)
        return claims

    @cached_property
    def _newest(self) -> int:
        paths = (Path(name) for names in self._set.arrivals.values() for name in names)
        return max(map(self._changed, paths), default=0)

    def _changed(self, path: Path) -> int:
        """When it was put there. Moving a folder does not touch the files in it."""
        inbox = next((one for one in self._set.arrivals if path.is_relative_to(one)), path.parent)
        with suppress(OSError):
            steps = [path, *path.parents[: len(path.parts) - len(inbox.parts) - 1]]
            return max(os.lstat(step).st_ctime_ns for step in steps)
        return 0


def _series(location: str) -> str:
    """Without its last number."""
    return re.sub(r"\d+(?=\D*$)", "", str(Path(location).with_suffix("")))


def content_of(file: SetFile) -> dict[str, str]:
    return msgspec.json.decode(file.content, type=dict[str, str])


def _explain(location: str, other: str) -> str:
    return (
        f"The file {location} may belong to {other}, which came in another delivery and names it too. "
        "Let that one go in first, or take it out of the batch set; then supply this document's own file."
    )


def _explain_left(location: str) -> str:
    return (
        f"The file {location} was there with an earlier delivery, so it may be left over from that. "
        "Supply this document's own file, or touch this one if it is right; then hand the document in again."
    )


def _explain_lone(location: str, document: str) -> str:
    return (
        f"The file {location} came without a document, so it may be a later delivery's, sent ahead. "
        f"If it is this document's own, hand {document} in again (or touch it), and run again."
    )
