"""Dry runs of ingest and undo: the usual work, against targets that write nothing."""

from collections.abc import Iterable, Iterator
from typing import Any

from haywain.errors import RecordError
from haywain.run import Run
from nodes.load.repository.assemble import Assembler, Transfer
from nodes.load.repository.delivery import Delivery
from nodes.load.repository.model import Object, Target, Unsupported
from nodes.load.repository.session import TargetSession, open_sessions
from nodes.load.repository.stream import Stream
from nodes.load.repository.undo import undo_everywhere


class DryRunTarget(Target):
    """Verifies content and remembers objects. It only reads from the real target."""

    def __init__(self, real: Target) -> None:
        super().__init__(real.repository, real.workspace, real.scratch)
        self._real, self._written = real, dict[str, bytes]()

    def get(self, pid: str) -> Object | None:
        return Object.from_json(self._written[pid]) if pid in self._written else self._real.get(pid)

    def put(self, wanted: Object, held: Object | None) -> None:
        faults = []
        for stream in (stream for stream in wanted.fresh(held) if stream.path):
            try:
                stream.verify()
            except RecordError as error:
                faults.append(error)
        if faults:
            raise RecordError(faults[0].reason, " ".join(map(str, faults)))
        self._written[wanted.pid] = wanted.to_json()

    def read(self, held: Object, stream: Stream) -> Iterator[bytes]:
        if held.pid in self._written:
            raise Unsupported
        return self._real.read(held, stream)

    def pids(self, namespaces: Iterable[str]) -> Iterable[str]:
        return self._real.pids(namespaces)

    def find(self, namespace: str, source: str, record: str) -> str | None:
        return self._real.find(namespace, source, record)

    def as_stored(self, wanted: Object) -> Object:
        return self._real.as_stored(wanted)

    def check(self) -> None:
        self._real.check()

    def identity(self) -> str | None:
        return self._real.identity()

    def change_count(self, writer: str) -> int | None:
        return self._real.change_count(writer)


class PlannedDelivery(Delivery):
    """Goes on past every fault, in order to list them all."""

    wrap = DryRunTarget
    tally = "Dry run: in {name}, {counts}."
    verbs = {verb: f"would {verb} {{:,}}" for verb in Delivery.verbs}

    def _stop_group(self, id: str) -> None:
        return None

    def _send(self, session: TargetSession, transfer: Transfer) -> None:
        if transfer.wanted:
            session.target.put(transfer.wanted, transfer.held)
        self._mark_done(transfer)

    def _count(self, verb: str, transfer: Transfer, wanted: Object) -> None:
        super()._count(verb, transfer, wanted)
        job, messages = transfer.job, self.run.result.messages
        entry = self.run.ledger.entries([job.id])[job.id]
        if (
            entry.touched != self.run.number or entry.version == entry.prior
        ):  # a harvest lists its own changes
            messages.append(f"would {verb} {wanted.record or wanted.pid} in {job.target}")
        for stream in wanted.dropped(transfer.held):
            if stream.is_file or not stream.content_version:
                file = f"{stream.name} ({stream.filename})" if stream.filename else stream.name
                messages.append(f"would remove the file {file} from {wanted.pid} in {job.target}")

    def _begin(self) -> None:
        """It leaves the bookmark as it is."""

    def _conclude(self, added: int | None) -> None:
        """It has queued no set, and registers no handles."""


def list_undo(run: Run[Any], assembler: type[Assembler] | None) -> None:
    for name, done in undo_everywhere(open_sessions(run, DryRunTarget), assembler, is_dry=True).items():
        run.result.messages += [f"would {verb} {id} in {name}" for verb, id in done]
