"""What was withdrawn, or replaced by an update, must not come back as part of a new work."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain
from shlex import quote

import msgspec

from haywain.batch import Batch, Item
from haywain.bookmark import updated_by_others
from haywain.errors import Unreadable
from haywain.ledger.inputs import input_digest
from haywain.ledger.job_log import JobLog
from haywain.ledger.objects import Objects
from haywain.metadata.description import describe
from haywain.node import maps, node
from haywain.record import Record
from haywain.run import Run
from nodes.load.repository.content import Names, identity_of
from nodes.load.repository.model import Object
from nodes.load.repository.parts import FILE, Claims
from nodes.load.repository.received import Received
from nodes.load.withdrawals import RESTORED
from nodes.sources.mets.contents import href_of
from nodes.sources.mets.documents import UPDATES
from nodes.sources.mets.manifest import FileManifest
from nodes.sources.mets.settings import MetsSource

_KEYS = "mets.withdrawn"  # a note: the keys of each withdrawn document, by id

Keys = tuple[list[str], list[str]]  # of the whole document, and of its files


@maps
@node
def hold_lookalikes(batch: Batch, run: Run[MetsSource]) -> Batch:
    """Only a person can tell whether it is the same work, so a document that comes to look like one fails."""
    ledger = run.ledger
    adds = {
        item.id: item
        for item in batch.items
        if item.state == "ok" and not item.unchanged and (item.context or {}).get("command") not in UPDATES
    }
    if not adds:
        return batch
    withdrawn, updated = Objects(ledger).withdrawn(), _UpdatedWorks(run)
    if not (withdrawn or updated.updates):
        return batch
    entries, restored = ledger.entries(adds).values(), {*ledger.note(RESTORED, ())}
    known = {*JobLog(ledger).ever_done(adds), *ledger.records(entries)}
    changed = {one.id for one in entries if not adds[one.id].replayed and adds[one.id].digest != one.digest}
    if lapsed := restored & known & changed:  # `restore` has let in only what the document had then
        with ledger.deferred_commit():
            ledger.save_notes({RESTORED: sorted(restored := restored - lapsed)})
    # What a document has had without failing is no news.
    earlier = {
        one.id: one for one in ledger.items(e for e in entries if e.id in known and e.state != "failed")
    }
    originals, source = _Originals(run, withdrawn), quote(run.source.name)
    for item in (item for id, item in adds.items() if id not in withdrawn):
        before, like = earlier.get(item.id), [] if item.id in restored else originals.like(item)
        if original := next((id for id in like if not (before and id in originals.like(before))), None):
            detail = (
                f"It looks like {original}, which is withdrawn. If it is the same work, take it away or "
                f"withdraw it too; if it is another, run `haywain restore {source} {quote(item.id)}`."
            )
            item.set_aside("failed", "LIKE_WITHDRAWN", detail)
        elif item.id in known:
            if moved := updated.renumbered(item, before):
                detail = (
                    f"It has given other IDs to {', '.join(moved)}, so its updates would apply to the "
                    "wrong files. Put the file IDs back, and give new files new IDs."
                )
                item.set_aside("failed", "LIKE_UPDATED", detail)
        elif item.id not in restored and (original := updated.like(item)):
            detail = (
                f"It looks like {original}, but lacks its updates. If it is the same work, put its OBJID "
                f"back or take it away; if it is another, run `haywain restore {source} {quote(item.id)}`."
            )
            item.set_aside("failed", "LIKE_UPDATED", detail)
    return batch


class _UpdatedWorks:
    """Templates repeat titles and file names, so only content shows a document to be one of these works."""

    def __init__(self, run: Run[MetsSource]) -> None:
        self._ledger, received = run.ledger, Received(run).all()
        self.updates = {pid: one for pid, one in received.items() if one}
        self.updates = {pid: [] for pid, names in updated_by_others(run).items() if names} | self.updates

    def like(self, item: Item) -> str | None:
        """It has all of a work's files, or one that an update displaced; and its path, title or OBJID."""
        contents = _content_set(item)
        for key in (contents or _plain_file(item.id), *contents):
            for first in self._by_content.get(key, ()):
                shared = _names(first) & _names(item)
                if any(contents or kind == "title" for kind, _ in shared):
                    return first.id
        return None

    def renumbered(self, item: Item, before: Item | None) -> list[str]:
        """The files that have come out from under an ID which an update has written, or gone under one."""
        own = Objects(self._ledger).contributions([item.id]).get(item.id)
        if not (own and (updates := self.updates.get(own.pid))):
            return []
        claims, now = Claims(updates), _files(item)
        was = {(file.name, file.location) for file in own.record().files} | (
            _files(before) if before else set()
        )

        def marks(files: set[tuple[str, str]], *, claimed: bool) -> set[str]:
            return {mark for id, mark in files if (FILE + Names().take(id) in claims) == claimed}

        displaced = marks(was, claimed=True) | {
            content.lower() for one in updates for content in one.displaced
        }
        back = (marks(now - was, claimed=False) & displaced) - marks(now, claimed=True)
        lost = (marks(now - was, claimed=True) & marks(was, claimed=False)) - marks(now, claimed=False)
        ids = {id for id, mark in now if mark in back | lost}
        return [one.location for one in msgspec.convert(item.context, FileManifest).files if one.name in ids]

    @cached_property
    def _by_content(self) -> dict[object, list[Item]]:
        """A work without files goes by its path."""
        ledger, log, found = self._ledger, JobLog(self._ledger), defaultdict[object, list[Item]](list)
        pids = {id: pid for pid in self.updates if (id := log.owner_of(pid))}
        items = {item.id: item for item in ledger.items(ledger.entries(pids).values())}
        for id, pid in pids.items():
            first = items.get(id) or Item(id)
            displaced = (content.lower() for one in self.updates[pid] for content in one.displaced)
            for key in filter(None, [_content_set(first) or _plain_file(id), *displaced]):
                found[key].append(first)
        return found


def _files(item: Item) -> set[tuple[str, str]]:
    """Each file's ID with its location, and with its content."""
    manifest = msgspec.convert(item.context or {}, FileManifest)
    files = zip(manifest.files, _contents(manifest), strict=True)
    return {
        (one.name, mark) for one, content in files for mark in (one.location, (content or "").lower()) if mark
    }


def _content_set(item: Item) -> frozenset[str]:
    contents = _contents(msgspec.convert(item.context, FileManifest)) if item.context else []
    return frozenset(content.lower() for content in contents if content)


def _names(item: Item) -> set[tuple[str, str]]:
    names = {"file": _plain_file(item.id)}
    with suppress(Unreadable):
        describe(record := Record(item.id), root := item.xml())
        names |= {"title": record.title, "objid": root.get("OBJID")}
    return {(kind, name) for kind, name in names.items() if name}


def _plain_file(id: str) -> str | None:
    return id.partition("#")[0] if "#" in id or "@" not in id else None


class _Originals:
    def __init__(self, run: Run[MetsSource], withdrawn: set[str]) -> None:
        ledger = run.ledger
        self._keys: dict[str, Keys] = ledger.note(_KEYS, {})
        if lacking := ledger.items(ledger.entries(withdrawn - self._keys.keys()).values()):
            self._keys |= {item.id: _keys(item) for item in lacking}
            with ledger.deferred_commit():
                ledger.save_notes({_KEYS: self._keys})
        self._by_key, self._sizes = defaultdict[str, list[str]](list), dict[str, int]()
        updated = dict(_updated(run, withdrawn))
        for id in sorted(withdrawn):
            (whole, files), (later, size) = self._keys.get(id, ([], [])), updated.get(id, ([], 0))
            self._sizes[id] = min(filter(None, [len(files), size]), default=0)
            for key in {*whole, *files, *later}:
                self._by_key[key].append(id)

    def like(self, item: Item) -> list[str]:
        """One file in common is not enough, since it may be a licence or a colour chart."""
        whole, files = _keys(item)
        shared = Counter(id for key in files for id in self._by_key.get(key, ()))
        mostly = (id for id, count in shared.items() if 2 * count > min(len(files), self._sizes[id]))
        return [*chain(*(self._by_key.get(key, ()) for key in whole), mostly)]


def _updated(run: Run[MetsSource], withdrawn: set[str]) -> Iterator[tuple[str, tuple[list[str], int]]]:
    """By id, the keys of all that updates have made of a work, and the number of files that it ended with."""
    ledger, objects, received = run.ledger, Objects(run.ledger), Received(run)
    jobs = JobLog(ledger).jobs_of(withdrawn)
    last = {job.id: job.before for job in jobs if job.before}
    pids = {id: one.pid for id, one in objects.contributions(withdrawn).items()}
    for id, pid in (pids | {job.id: job.pid for job in jobs if job.pid}).items():
        updates = [one for one in objects.contributions_to(pid) if one.is_update]
        if not ((applied := received.of(pid)) or updates):
            continue
        items = {one.id: one for one in ledger.items(ledger.entries([id, *(u.id for u in updates)]).values())}
        streams = Object.from_json(last[id]).streams if id in last else []
        contents = [identity_of(one) for one in streams if one.is_file]
        size, objid, titles, places = len(contents), "", {one.label for one in applied}, list[list[str]]()
        contents += (content for one in applied for content in one.displaced)
        hrefs: dict[str | None, list[str]] = {}
        for item in filter(None, map(items.get, [id, *(one.id for one in updates)])):
            with suppress(Unreadable):
                describe(record := Record(item.id), root := item.xml())
                objid = root.get("OBJID", "") if item.id == id else objid
                for file in root.iter("{*}file"):
                    hrefs[file.get("ID")] = list(map(href_of, file.iterfind("{*}FLocat")))
                titles.add(record.title)
                places.append(sorted(chain(*hrefs.values())))
                contents += _contents(msgspec.convert(item.context or {}, FileManifest))
        keys: list[object] = [["title", title, place] for title in titles if title for place in places]
        keys += [[name, content.lower()] for name in (objid, pid) for content in contents if content]
        yield id, (_digests(keys), size)


def _contents(manifest: FileManifest) -> list[str | None]:
    return [one.checksum or manifest.digests.get(one.location) for one in manifest.files]


def _keys(item: Item) -> Keys:
    """Its text, and its locations with its title or plain path; and its OBJID with each file's content."""
    whole: list[object] = []
    files: list[object] = []
    with suppress(Unreadable):
        describe(record := Record(item.id), root := item.xml())
        manifest, objid = msgspec.convert(item.context or {}, FileManifest), root.get("OBJID", "")
        locations = sorted(map(href_of, root.iter("{*}FLocat")))
        whole += [["title", record.title, locations]] if record.title else []
        whole += [["file", file, locations]] if locations and (file := _plain_file(item.id)) else []
        # One that was read back from its object may have updates merged into it.
        whole += [["text", manifest.input_digest(item.raw or b"").partition(" ")[0]]] if objid else []
        files += [[objid, content.lower()] for content in _contents(manifest) if content]
    return _digests(whole), _digests(files)


def _digests(keys: list[object]) -> list[str]:
    return sorted({input_digest(repr(key).encode()) for key in keys})
