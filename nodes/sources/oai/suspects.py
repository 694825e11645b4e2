"""Absence from the lists and tombstones in them are suspicions. A record goes only once that is confirmed."""

from collections.abc import Generator, Iterator
from functools import cached_property

from haywain.batch import Batch, Entry, Item, in_batches, is_older
from haywain.chunks import chunks
from haywain.errors import Incomplete
from haywain.ledger.lists import Suspect
from haywain.parallel import in_parallel
from nodes.load.reconcile import is_held
from nodes.sources.oai.comparison import MAX_READINGS, Comparison
from nodes.sources.oai.datestamps import within
from nodes.sources.oai.lists import Lists
from nodes.sources.oai.scope import OUTSIDE_DATES, OUTSIDE_SET
from nodes.sources.oai.server import MADE_UP, NOT_FOUND
from nodes.sources.oai.settings import is_in

# How servers say that they lack an id, or the verb. Any other status is an outage or a refusal.
_NOT_THERE = (400, 404, 405, 410, 422, 501)


class Suspects:
    def __init__(self, lists: Lists, comparison: Comparison, *, is_resumed: bool) -> None:
        self._lists, self._comparison, self._is_resumed = lists, comparison, is_resumed
        self._run, self._source, self._ledger = lists.run, lists.run.source, lists.run.ledger
        self._kept: list[str] = []
        self._has_dropped_rows = False
        self._has_unweighed = False  # records that left a list after the suspects were found

    def settle(self) -> Iterator[Batch]:
        """Call it only when every list has been read or vouched for."""
        suspects = yield from self._find()
        gone = {entry.id for entries in self._ledger.select.gone(None) for entry in entries}
        if self._run.baseline.has_hold and is_held(
            self._run, sum(suspect.id in gone for suspect in suspects)
        ):
            return  # an earlier run has asked, and the answers would change nothing
        doubtful: set[str] = set()
        for chunk in chunks(suspects, 500):
            entries = self._ledger.entries(suspect.id for suspect in chunk)
            weighed = in_parallel(
                lambda pair: self._weigh(*pair),
                [(one, entries.get(one.id)) for one in chunk],
                self._source.lanes,
            )
            answers = list(zip(chunk, weighed, strict=True))
            doubtful.update(suspect.id for suspect, answer in answers if answer is None)
            yield Batch(
                [answer for _, answer in answers if answer and not answer.unchanged],
                present=[answer.id for _, answer in answers if answer and answer.unchanged],
            )
        if doubtful:
            yield from self._look_again(doubtful)
        if self._kept or self._has_unweighed:  # so that the next run compares, and meets them
            self._comparison.proofs.clear()
        if self._kept:
            yield from self._settle_kept()

    def _settle_kept(self) -> Iterator[Batch]:
        """So many that the guard would hold them are no slip of a list: their ids may have changed."""
        run, count = self._run, len(self._kept)
        told = f"Kept because GetRecord still gives them, though no list names them: {count:,}."
        if not run.baseline.is_exceeded_by(count):
            run.result.messages.append(told)
        elif run.options.accept_deletions:
            yield from in_batches(map(_tombstone, self._kept))
        else:
            run.fall_short(
                f"{told} If they have new ids, run `haywain run {run.source.name} --accept-deletions`."
            )

    def _find(self) -> Generator[Batch, None, list[Suspect]]:
        yield from self._run.until_stored()
        rows, names = self._ledger.lists, self._lists.names
        lost = self._comparison.lost
        if not (lost or self._is_resumed):  # only a whole reading drops rows
            return rows.contradicted(names)
        # A record that came in this run has a row, unless a later reading has dropped it.
        self._has_dropped_rows |= any(lost.values())
        return rows.contradicted(names) + rows.absent(names, self._run.number + self._has_dropped_rows)

    def _weigh(self, suspect: Suspect, entry: Entry | None) -> Item | None:
        """What to store for it; None where GetRecord cannot say."""
        is_wanted = bool(entry and (entry.version or entry.held))
        if suspect.status and not (suspect.has_live_row or is_wanted):
            return _tombstone(suspect.id)  # the lists agree, and there is no record to lose
        item, specs, status = self._lists.server.record(suspect.id)
        is_outage = status and status not in _NOT_THERE and not (status == 500 and self._lacks_with_500)
        if is_outage and not self._run.options.accept_deletions:
            raise Incomplete(
                f"{item.detail} Until then, the removal of {suspect.id} cannot be confirmed; if it has "
                f"really gone, run `haywain run {self._source.name} --accept-deletions`."
            )
        item.confirmed = True
        if item.state == "deleted" or (item.reason == NOT_FOUND and self._knows_its_records):
            return _tombstone(suspect.id)
        is_only_buried = suspect.status == "deleted" and not suspect.has_live_row
        if is_only_buried and is_older(item.datestamp, suspect.datestamp):
            return None  # a copy from before the tombstone, as from a cache
        if item.datestamp:  # it exists, so the question is whether it is still asked for
            self._lists.scope.check(item, specs, [] if suspect.has_live_row else self._source.set)
            if item.reason == OUTSIDE_SET and is_wanted:
                self._require_certainty(suspect.id)
            if item.state == "excluded":
                # A record that was updated after `until` stays as it was until then.
                stays = (
                    item.reason == OUTSIDE_DATES
                    and (not (specs and self._source.set) or is_in(specs, self._source.set))
                    and entry
                    and within(entry.datestamp or "", self._source.start, self._source.until)
                )
                return Item(suspect.id, unchanged=True) if stays else _tombstone(suspect.id)
            if not self._source.set or is_in(specs, self._source.set):
                self._kept += [suspect.id] if is_wanted and not suspect.status else []
                return item
        if suspect.has_live_row:
            return item
        if not suspect.status and entry and entry.listed == self._run.number:
            return Item(suspect.id, unchanged=True)  # it has only just come, so the identifiers may lag
        # Only with several lists can a tombstone mean that it has moved to one that was read before.
        return _tombstone(suspect.id) if suspect.status == "deleted" and len(self._lists.sets) == 1 else None

    def _require_certainty(self, id: str) -> None:
        if self._lists.scope.is_unsure and not self._run.options.accept_deletions:
            raise Incomplete(
                f"The header of {id} names only other sets, but the server lists it, like every record, in "
                f"yours. To remove it, run `haywain run {self._source.name} --accept-deletions`; to keep "
                "them all, take `set` out of the source."
            )

    @cached_property
    def _knows_its_records(self) -> bool:
        """Whether GetRecord works at all. Some servers' finds nothing."""
        ids = self._ledger.lists.some_live(self._lists.names, 3)
        return not ids or any(self._lists.server.record(id).item.datestamp for id in ids)

    @cached_property
    def _lacks_with_500(self) -> bool:
        """Some servers answer 500 for every id that they lack. At any other, it is a fault."""
        ids = self._ledger.lists.some_live(self._lists.names, 1)
        made_up = "".join(id.rpartition(":")[0] + ":" for id in ids if ":" in id) + MADE_UP
        return self._knows_its_records and self._lists.server.record(made_up).status == 500

    def _look_again(self, doubtful: set[str]) -> Iterator[Batch]:
        """A list can skip a record unnoticed only by losing another, which the next reading then lacks."""
        comparison = self._comparison
        for _ in range(MAX_READINGS):
            has_looked = len(comparison.lost) == len(self._lists.sets)
            for name in self._lists.sets:
                yield from comparison.compare(name)
            self._has_unweighed |= any(comparison.lost.values())
            if has_looked and not any(comparison.lost.values()):
                suspects = yield from self._find()
                gone = [one for one in suspects if one.id in doubtful and not one.has_live_row]
                self._require_whole_lists(gone)
                yield from in_batches(_tombstone(one.id) for one in gone)
                return
        self._run.fall_short(
            f"{len(doubtful):,} records seem to have gone, but {self._lists.server.url} kept changing while "
            "that was checked; run again later."
        )

    def _require_whole_lists(self, gone: list[Suspect]) -> None:
        """A list that is short of its size may lack the same live records each time."""
        absent = [one.id for one in gone if not one.status or len(self._lists.sets) > 1]
        if absent and self._comparison.short and not self._run.options.accept_deletions:
            raise Incomplete(
                f"{min(self._comparison.short.values())} GetRecord does not confirm that those it lacks have "
                f"gone ({len(absent):,}, such as {absent[0]}); if they have, run "
                f"`haywain run {self._source.name} --accept-deletions`."
            )


def _tombstone(id: str) -> Item:
    return Item(id, state="deleted", confirmed=True)
