"""A withdrawn work must not come back as a new one because its OBJID, or its text, was edited."""

from contextlib import suppress
from shlex import quote

from haywain.batch import Batch, Item
from haywain.errors import Unreadable
from haywain.ledger.inputs import input_digest
from haywain.ledger.job_log import JobLog
from haywain.ledger.objects import Objects
from haywain.metadata.description import describe
from haywain.node import maps, node
from haywain.record import Record
from haywain.run import Run
from nodes.load.withdrawals import RESTORED
from nodes.sources.mets.contents import href_of
from nodes.sources.mets.documents import UPDATES
from nodes.sources.mets.settings import MetsSource

_KEYS = "mets.withdrawn"  # a note: the keys of each withdrawn document, by id


@maps
@node
def hold_lookalikes(batch: Batch, run: Run[MetsSource]) -> Batch:
    """Only a person can tell whether it is the same work, so a new document that looks like one fails."""
    ledger = run.ledger
    adds = {
        item.id: item
        for item in batch.items
        if item.state == "ok" and not item.unchanged and (item.context or {}).get("command") not in UPDATES
    }
    if not (adds and (withdrawn := Objects(ledger).withdrawn())):
        return batch
    settled = {*withdrawn, *ledger.note(RESTORED, ()), *JobLog(ledger).ever_done(adds)}
    settled.update(ledger.records(ledger.entries(adds).values()))
    originals, source = _by_key(run, withdrawn), quote(run.source.name)
    for item in (item for id, item in adds.items() if id not in settled):
        if original := next(filter(None, map(originals.get, _keys(item))), None):
            detail = (
                f"It looks like {original}, which is withdrawn. If it is the same work, take it away or "
                f"withdraw it too; if it is another, run `haywain restore {source} {quote(item.id)}`."
            )
            item.set_aside("failed", "LIKE_WITHDRAWN", detail)
    return batch


def _by_key(run: Run[MetsSource], withdrawn: set[str]) -> dict[str, str]:
    ledger = run.ledger
    keys = ledger.note(_KEYS, {})
    if lacking := ledger.items(ledger.entries(withdrawn - keys.keys()).values()):
        keys |= {item.id: _keys(item) for item in lacking}
        with ledger.deferred_commit():
            ledger.save_notes({_KEYS: keys})
    return {key: id for id in sorted(withdrawn) for key in keys.get(id, ())}


def _keys(item: Item) -> list[str]:
    """Its locations with its title; and in a plain folder, with the path of its file."""
    keys: list[object] = []
    with suppress(Unreadable):
        describe(record := Record(item.id), root := item.xml())
        locations = sorted(map(href_of, root.iter("{*}FLocat")))
        keys += [["title", record.title, locations]] if record.title else []
        file, is_plain = item.id.partition("#")[0], "#" in item.id or "@" not in item.id
        keys += [["file", file, locations]] if locations and is_plain else []
    return [input_digest(repr(key).encode()) for key in keys]
