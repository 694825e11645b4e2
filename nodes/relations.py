"""Spreads exclusions along `Record.relations`, for any source type.

In a graph, `store_or_hold` takes the place of `store`, and `spread_exclusions` follows `reconcile`.
A record with relations goes live only in between, so none that ends excluded is ever exported.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

import msgspec
from xxhash import xxh3_64_intdigest

from haywain.batch import Batch, Entry, Item, State
from haywain.ledger.relations import Needs, Relations, relations_in
from haywain.node import Node, Step, in_own_thread, node, once, sees_whole_batches
from haywain.record import Record, Relation, decode, encode, version_of, version_seed
from haywain.result import Stage
from haywain.run import Run
from nodes.cascade import chain, spread
from nodes.filters.fields import missed_fields
from nodes.load.reconcile import hold, is_held
from nodes.load.store import store
from nodes.load.withdrawals import WITHDRAWN

INLINE = "inline"  # the type of a relation that is part of a text, and so cannot be dropped
REASONS = ("MISSING_RELATIONS", "MISSING_INLINE_RELATIONS")  # by rank
_SETTINGS = "relations settled with"  # a note: the mapping, and whether broken relations were dropped

# Takes the relations with these targets out of whatever a record holds besides `relations`.
Unlink = Callable[[Record, Item, Collection[str]], None]


@in_own_thread(length=4, linger=0.02)
@sees_whole_batches
@node
def store_or_hold(batch: Batch, run: Run[Any]) -> Batch | None:
    """Stores every input, but keeps back the records that have relations.

    Relations may name an item by the `aliases` in its context. One that is excluded, yet has its record,
    is only flawed: a broken relation is the weightier reason.
    """
    if not (latest := {item.id: item for item in batch.items if not (item.unchanged or item.rival)}):
        return store(batch, run)
    needs = {}
    for item in batch.items:
        is_mapped = item.state in ("ok", "excluded") and not item.rival
        if is_mapped and item.output and (related := relations_in(item.output)):
            needs[item.id], item.state = _needs(item, related, run.number), "pending"
    with run.ledger.deferred_commit(delay=1):  # in one commit with the inputs
        relations = Relations(run.ledger)
        for id in relations.pushed_since(run.number, latest):  # `store` leaves these alone too
            del latest[id]
        held = {id: item.output for id, item in latest.items() if item.state == "pending" and item.output}
        relations.forget(latest.keys() - held.keys())
        relations.save_needs([needs[id] for id in held])
        relations.withhold(held)
        relations.save_aliases({id: (item.context or {}).get("aliases", []) for id, item in latest.items()})
        return store(batch, run)


def _needs(item: Item, relations: list[Relation], run: int) -> Needs:
    flaw = (item.reason or "", item.detail or "") if item.state == "excluded" else None
    return Needs(item.id, [(relation.type, relation.target) for relation in relations], flaw, run)


def spread_exclusions(unlink: Unlink | None = None) -> Node:
    """Where the source has `missing_relations: drop`, a broken relation goes in place of its record."""

    def with_cascade(kind: type[_Cascade]) -> Callable[[Run[Any]], None]:
        def spread_exclusions(run: Run[Any]) -> None:
            if not run.pushed and missed_fields(run):  # a filter has not judged the records that wait
                return
            with run.result.outcomes.transaction(), run.ledger.transaction():
                kind(run, unlink).settle()
            run.result.stage = None

        return spread_exclusions

    kinds: dict[Step, type[_Cascade]] = {
        "settle": _HarvestCascade,
        "settle sample": _SampleCascade,
        "settle pushed": _PushCascade,
    }
    return once({step: with_cascade(kind) for step, kind in kinds.items()})


@dataclass
class _Verdict:
    state: State = "ok"
    reason: str | None = None
    detail: str | None = None
    dropped: Collection[str] = ()
    renamed: dict[str, str] | None = None

    def digest(self) -> int:
        harmless = self.state == "ok" and not self.dropped and not self.renamed
        return 0 if harmless else xxh3_64_intdigest(msgspec.json.encode(self))


class _Cascade:
    """Works out which records their relations exclude, and stores the outcome of each."""

    def __init__(self, run: Run[Any], unlink: Unlink | None) -> None:
        self.run, self.unlink = run, unlink
        self.ledger, self.relations = run.ledger, Relations(run.ledger)
        self.drops = getattr(run.source, "missing_relations", None) == "drop"
        self.dependants: list[dict[str, list[str]]] = [defaultdict(list) for _ in REASONS]
        self.members: set[str] = set()
        self.waiting: set[str] = set()
        self.flaws: dict[str, tuple[str, str]] = {}
        for chunk in self._in_scope():
            for needs in chunk:
                self._add(needs)
        self.owners = self.relations.owners(self._lost())
        for dependants in self.dependants:
            for alias in self.owners.keys() & dependants.keys():
                dependants[self.owners[alias]] += dependants.pop(alias)
        self.spared: dict[str, str] = {}
        self._spread()

    def _in_scope(self) -> Iterable[list[Needs]]:
        return self.relations.needs()

    def _add(self, needs: Needs) -> None:
        self.members.add(needs.id)
        if needs.waiting:
            self.waiting.add(needs.id)
        if needs.flaw:
            self.flaws[needs.id] = needs.flaw
        for type, target in needs.relations:
            self.dependants[type == INLINE][target].append(needs.id)

    def _lost(self) -> set[str]:
        return self.relations.not_live(set().union(*self.dependants) - self.members)

    def _spread(self) -> None:
        lost = self._lost()
        self.lost = self.ledger.entries(lost)
        self._exclude([{}, *self.dependants[1:]] if self.drops else self.dependants, lost)

    def _exclude(self, ranks: list[dict[str, list[str]]], lost: set[str]) -> None:
        self.exclusions = spread(ranks, lost, self.flaws)

    def settle(self) -> None:
        self.run.result.stage = stage = Stage("Relations", len(self.members))
        dropped = 0
        for chunk in self._in_scope():
            self.run.check_cancelled()
            due = []
            for needs in chunk:
                verdict = self._judge(needs)
                dropped += len(verdict.dropped)
                if (digest := verdict.digest()) != needs.verdict or needs.waiting:
                    needs.verdict, needs.waiting = digest, 0
                    due.append((needs, verdict))
            if due:
                self._carry_out(due)
            stage.done += len(chunk)
        if dropped:
            self.run.result.messages.append(
                f"Broken relations dropped: {dropped:,} (field `dropped_relation`)."
            )

    def _judge(self, needs: Needs) -> _Verdict:
        if needs.id in self.spared:
            return _Verdict("failed", REASONS[0], self.spared[needs.id])
        if needs.id in self.exclusions:
            return _Verdict("excluded", *self._why_excluded(needs.id))
        if not (self.drops or self.owners):
            return _Verdict()
        ids = {target: self.owners.get(target, target) for _, target in needs.relations}
        return _Verdict(
            dropped=[target for target, id in ids.items() if id in self.exclusions],
            renamed={target: id for target, id in ids.items() if id != target},
        )

    def _why_excluded(self, id: str) -> tuple[str, str]:
        if not (exclusion := self.exclusions[id]).via:
            return self.flaws[id]
        return REASONS[exclusion.rank], f"{chain(id, self.exclusions)}, which {self._cause(exclusion.root)}"

    def _cause(self, root: str) -> str:
        entry: Entry | None = self.lost.get(root)
        if root in self.flaws:
            return "is excluded as {}: {}".format(*self.flaws[root])
        if entry and entry.state == "deleted":
            return "has been deleted from the source; put it back and run again."
        if entry and entry.reason:
            fate = "is excluded as" if entry.state == "excluded" else "failed with"
            return f"{fate} {entry.reason}: {entry.detail}"
        return "is absent from the source; supply it and run again."

    def _carry_out(self, due: list[tuple[Needs, _Verdict]]) -> None:
        relations = self.relations
        overtaken = relations.pushed_since(self.run.number, [needs.id for needs, _ in due])
        due = [(needs, verdict) for needs, verdict in due if needs.id not in overtaken]
        outputs = relations.as_mapped([needs.id for needs, verdict in due if verdict.state == "ok"])
        amended = {needs.id: verdict for needs, verdict in due if needs.verdict and verdict.state == "ok"}
        relations.withhold({id: outputs[id] for id in amended})
        relations.release(outputs.keys() - amended.keys())
        relations.save_needs([needs for needs, _ in due])
        relations.forget([needs.id for needs, verdict in due if verdict.state == "failed"])
        stored = {item.id: item for item in self.ledger.items(list(self.ledger.entries(amended).values()))}
        items, seed = [], version_seed(self.run.source.mods)
        for needs, verdict in due:
            item = stored.get(needs.id) or Item(needs.id, replayed=True)
            item.state, item.reason, item.detail = verdict.state, verdict.reason, verdict.detail
            item.output = outputs.get(needs.id)
            if needs.id in amended:
                item.output = encode(self._amend(decode(*outputs[needs.id]), item, verdict))
            item.version = item.output and version_of(item.output, seed)
            item.raw = None  # or `store` would take it as mapped anew
            items.append(item)
        store(Batch(items), self.run)

    def _amend(self, record: Record, item: Item, verdict: _Verdict) -> Record:
        dropped, renamed = set(verdict.dropped), verdict.renamed or {}
        kept = [
            (r.type, renamed.get(r.target, r.target)) for r in record.relations if r.target not in dropped
        ]
        record.relations = [Relation(*relation) for relation in dict.fromkeys(kept)]
        if dropped:
            record.fields["dropped_relation"] = [renamed.get(id, id) for id in verdict.dropped]
            if self.unlink:
                self.unlink(record, item, dropped)
        return record


class _HarvestCascade(_Cascade):
    def _exclude(self, ranks: list[dict[str, list[str]]], lost: set[str]) -> None:
        """A record that is spared keeps its last good version, and the next run judges it again."""
        super()._exclude(ranks, lost)
        for find in (self._in_doubt, self._held):
            if spared := find(lost):
                self.spared |= spared
                ranks = [{key: [*set(ids) - spared.keys()] for key, ids in r.items()} for r in ranks]
                super()._exclude(ranks, lost)

    def _in_doubt(self, lost: set[str]) -> dict[str, str]:
        """What an unfinished harvest lacks may be in the unread part, so it excludes no live record."""
        if self.ledger.is_settled:
            return {}
        unread = lost - self.lost.keys()
        doubtful = {id for id in self.waiting & self.exclusions.keys() if self.exclusions[id].root in unread}
        detail = "which was not in the part of the source that could be read; its last good version stays"
        live = doubtful - self.relations.not_live(doubtful) - self.flaws.keys()
        return {id: f"{chain(id, self.exclusions)}, {detail}. Run again." for id in live}

    def _held(self, lost: set[str]) -> dict[str, str]:
        """The guard counts the live records that would be excluded, unless that is the user's doing."""
        run, now = self.run, [self.run.mapping, self.drops]
        mapping, drops = now if run.baseline.has_hold else self.ledger.note(_SETTINGS, now)

        def is_meant(root: str) -> bool:
            entry = self.lost.get(root)
            is_excluded = entry is not None and entry.state == "excluded"
            is_withdrawn = entry is not None and entry.reason == WITHDRAWN
            return is_withdrawn or drops != self.drops or (is_excluded and mapping != run.mapping)

        excluded = {
            id for id in self.members & self.exclusions.keys() if not is_meant(self.exclusions[id].root)
        }
        excluded -= self.relations.not_live(excluded)
        if not is_held(run, len(excluded)):
            self.ledger.save_notes({_SETTINGS: now})
            return {}
        hold(run, {"cascaded": len(excluded)})
        return {id: f"The guard holds its exclusion: {self._why_excluded(id)[1]}" for id in excluded}


class _SampleCascade(_Cascade):
    def _exclude(self, ranks: list[dict[str, list[str]]], lost: set[str]) -> None:
        """A sample says nothing of what is absent."""
        super()._exclude(ranks, set(self.lost) if self.run.result.causes else lost)


class _PushCascade(_Cascade):
    def _in_scope(self) -> Iterable[list[Needs]]:
        """Only what the push can affect, and not what a harvest has still to decide."""
        around = self.relations.needs_around(self.run.result.stored or ())
        return [[needs for needs in around if needs.waiting in (0, self.run.number)]]
