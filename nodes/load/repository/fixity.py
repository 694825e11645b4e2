"""What `haywain verify` asks of a target, beyond `get` and `read`."""

import hashlib
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from haywain.errors import RecordError
from nodes.load.repository.model import Object, Target, Unsupported
from nodes.load.repository.stream import BLOCK, Stream

_AHEAD = 2  # blocks


class Elsewhere(RecordError):
    """From `read`: the repository has only a link to this content, which Haywain does not follow."""

    def __init__(self, url: str) -> None:
        super().__init__("EXTERNAL_CONTENT", f"Its content is at {url}, outside the repository.")
        self.url = url


class AuditedTarget(Target):
    """A target that can tell more of its own health. Each method is optional, and may raise RecordError."""

    # Whether a deletion leaves a trace. If not, an object that is missing may have been deleted on purpose.
    marks_deletions = True

    def checksum(self, held: Object, stream: Stream, algorithm: str) -> str:
        """Computed now from the stored bytes, and never taken from a record of them."""
        return digest_of(self.read(held, stream), algorithm)

    def history(self, held: Object) -> list[Stream]:
        """The content that only earlier versions have."""
        return []

    def structure_faults(self, pid: str) -> list[str]:
        """Damage to the files in which the target describes the object, each as a clause."""
        return []

    def root_faults(self) -> list[str]:
        """Damage to the files in which the target describes itself, each as a sentence."""
        return []

    def serves_content(self, held: Object) -> bool:
        """Of a withdrawn object. `put` of the same object ends that."""
        return False

    def copies(self, held: Object, stream: Stream) -> Iterable[Iterable[bytes]]:
        """Other places in the object, such as earlier versions, that may have the stream's content."""
        return ()

    def mend(self, held: Object, good: Stream) -> None:
        """Put this content in the place of a damaged stream's, and change nothing else."""
        raise Unsupported

    def mend_structure(self, pid: str) -> None:
        raise Unsupported

    def mend_root(self) -> None:
        """As far as it can."""


def is_half_withdrawn(target: Target, held: Object) -> bool:
    """As release 0.1.0 left an object, or a withdrawal from Fedora 3 that was cut off."""
    return held.state == "withdrawn" and isinstance(target, AuditedTarget) and target.serves_content(held)


def checksum_in(target: Target, held: Object, stream: Stream, algorithm: str) -> str:
    if isinstance(target, AuditedTarget):
        return target.checksum(held, stream, algorithm)
    return digest_of(target.read(held, stream), algorithm)


def digest_of(blocks: Iterable[bytes], algorithm: str) -> str:
    """Large blocks are read ahead, so that hashing never waits for the reader to wake."""
    digest = hashlib.new(algorithm, usedforsecurity=False)
    with ThreadPoolExecutor(1) as pool:  # its thread starts only when it is needed
        hashing = deque[Future[None]]()
        for block in blocks:
            if hashing or len(block) >= BLOCK:
                hashing.append(pool.submit(digest.update, block))
            else:
                digest.update(block)
            if len(hashing) > _AHEAD:
                hashing.popleft().result()
    return digest.hexdigest()
