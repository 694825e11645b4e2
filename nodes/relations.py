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
from haywain.node import in_own_thread, node, when_done
from haywain.record import Record, Relation, decode, encode
from haywain.run import Run, Stage
from nodes.cascade import chain, spread
from nodes.load.store import store

INLINE = "inline"  # the type of a relation that is part of a text, and so cannot be dropped
REASONS = ("MISSING_RELATIONS", "MISSING_INLINE_RELATIONS")  # by rank

# Takes the relations with these targets out of whatever a record holds besides `relations`.
Unlink = Callable[[Record, Item, Collection[str]], None]


@in_own_thread(length=4, linger=0.02)
@node
def store_or_hold(batch: Batch, run: Run[Any]) -> Batch | None:
    """Stores every input, but keeps back the records that have relations.

    Relations may name an item by the `aliases` in its context. One that is excluded, yet has its record,
    is only flawed: a broken relation is the weightier reason.
    """
    related = {}
    for item in batch.items:
        related[item.id] = relations_in(item.output) if item.output else []
        item.waits = bool(related[item.id]) and item.state in ("ok", "excluded")
    if not (latest := {item.id: item for item in batch.items if not item.unchanged}):
        return store(batch, run)
    with run.ledger.unhurried(delay=1):  # in one commit with the inputs
        relations = Relations(run.ledger)
        for id in relations.pushed_since(run.number, latest):  # `store` leaves these alone too
            del latest[id]
        held = {id: item.output for id, item in latest.items() if item.waits and item.output}
        relations.forget([id for id, item in latest.items() if not item.waits])
        relations.save_needs([_needs(latest[id], related[id], run.number) for id in held])
        relations.withhold(held)
        relations.save_aliases({id: (item.context or {}).get("aliases", []) for id, item in latest.items()})
        return store(batch, run)


def _needs(item: Item, relations: list[Relation], run: int) -> Needs:
    flaw = (item.reason or "", item.detail or "") if item.state == "excluded" else None
    return Needs(item.id, [(relation.type, relation.target) for relation in relations], flaw, run)


def spread_exclusions(unlink: Unlink | None = None) -> Callable[..., Batch]:
    """Where the source has `missing_relations: drop`, a broken relation goes in place of its record."""

    def spread_exclusions(run: Run[Any]) -> None:
        if run.options.mode not in ("harvest", "preview", "push"):
            return
        counts = run.counts.copy()
        try:
            with run.ledger.transaction():
                _Spreading(run, unlink).settle()
        except BaseException:
            run.counts = counts  # the ledger has gone back too
            raise
        finally:
            run.stage = None

    return when_done(spread_exclusions)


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


class _Spreading:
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
        """For a push, only what it can affect, and not what a harvest has still to decide."""
        if self.run.options.mode != "push":
            return self.relations.needs()
        around = self.relations.needs_around(self.run.pushed)
        return [[needs for needs in around if needs.waiting in (0, self.run.number)]]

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
        lost, mode = self._lost(), self.run.options.mode
        ranks = [{}, *self.dependants[1:]] if self.drops else self.dependants
        self.lost = self.ledger.entries(lost)
        if mode == "preview" and self.run.causes:  # a sample says nothing of what is absent
            lost = set(self.lost)
        self.falls = spread(ranks, lost, self.flaws)
        if mode == "harvest" and not self.ledger.is_settled:
            # What seems absent may be in the part that was not read, so it takes no live record with it.
            doubtful = {
                id
                for id in self.waiting & self.falls.keys()
                if self.falls[id].root in lost and self.falls[id].root not in self.lost
            }
            for id in doubtful - self.relations.not_live(doubtful) - self.flaws.keys():
                self.spared[id] = chain(id, self.falls)
            if self.spared:
                ranks = [{key: [*set(ids) - self.spared.keys()] for key, ids in r.items()} for r in ranks]
                self.falls = spread(ranks, lost, self.flaws)

    def settle(self) -> None:
        self.run.stage = stage = Stage("Relations", len(self.members))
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
            self.run.messages.append(f"Broken relations dropped: {dropped:,} (field `dropped_relation`).")

    def _judge(self, needs: Needs) -> _Verdict:
        if needs.id in self.spared:
            detail = "which was not in the part of the source that could be read; its last good version stays"
            return _Verdict("failed", REASONS[0], f"{self.spared[needs.id]}, {detail}. Run again.")
        if fall := self.falls.get(needs.id):
            if not fall.via:
                return _Verdict("excluded", *self.flaws[needs.id])
            detail = f"{chain(needs.id, self.falls)}, which {self._cause(fall.root)}"
            return _Verdict("excluded", REASONS[fall.rank], detail)
        if not (self.drops or self.owners):
            return _Verdict()
        ids = {target: self.owners.get(target, target) for _, target in needs.relations}
        return _Verdict(
            dropped=[target for target, id in ids.items() if id in self.falls],
            renamed={target: id for target, id in ids.items() if id != target},
        )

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
        items = []
        for needs, verdict in due:
            item = stored.get(needs.id) or Item(needs.id, replayed=True)
            item.state, item.reason, item.detail = verdict.state, verdict.reason, verdict.detail
            item.output = outputs.get(needs.id)
            if needs.id in amended:
                item.output = encode(self._amend(decode(*outputs[needs.id]), item, verdict))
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
