"""A saved response may be older than what the ledger knows. The newest evidence wins."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from haywain.batch import Batch, Entry, Item, is_older
from haywain.chunks import chunks
from haywain.record import Fields
from haywain.run import Run
from nodes.sources.oai.settings import OaiSource, is_in

# Notes: the date of the last response that gave a record, and of the last that showed it to be gone.
_GIVEN, _GONE = "given by {}".format, "gone by {}".format


class Evidence:
    def __init__(self, run: Run[OaiSource]) -> None:
        self._run, self._ledger = run, run.ledger
        self._goes_back = run.options.full and run.options.accept_deletions
        self._stale = Counter[str]()  # by id, the copies that were passed over
        self._has_met_known = False

    def current(self, items: list[Item], date: str) -> list[Item]:
        """Of the items in a response of this date, those that nothing in the ledger outdates."""
        known = self._ledger.entries(item.id for item in items) if self._run.number > 1 else {}
        dates = self._ledger.notes(map(_note_of, known.values()))
        self._has_met_known |= any(entry.listed < self._run.number for entry in known.values())
        current = []
        for item in items:
            item.sent, note = date or None, (_GONE if item.state == "deleted" else _GIVEN)(item.id)
            item.notes = {note: item.sent} if dates.get(note) != item.sent else None
            entry = None if self._goes_back else known.get(item.id)
            # `store` weighs a harvest against a push.
            if entry and not entry.pushed and _is_outdated(item, entry, dates.get(_note_of(entry))):
                self._stale[item.id] += 1
            else:
                current.append(item)
        return current

    def keep_newer(self, lists: dict[str, str]) -> Iterator[Batch]:
        """Once all is read. `lists` has the date of each set's list, if they show which records are gone."""
        run, kept = self._run, list[str]()
        yield from run.until_stored()
        stale = self._ledger.select.with_ids(self._stale)
        absent = self._ledger.select.gone(run.number) if lists else self._ledger.select.with_ids(())
        # After an edit of `path`, files with none of the old ids are another collection.
        may_keep = not self._goes_back and (self._has_met_known or not run.baseline.earlier_origin)
        suspects = chain.from_iterable(chain(stale, absent))
        unlisted = {one.id: one for one in suspects if one.listed < run.number}
        for entries in chunks(unlisted.values(), 500):
            records, batch = self._ledger.records(entries), Batch()
            dates = self._ledger.notes(_GIVEN(entry.id) for entry in entries)
            for entry in entries:
                fields = records[entry.id].fields if entry.id in records else {}
                date = _date_of_list(fields, lists)
                is_newer = is_older(date, entry.datestamp) or is_older(date, dates.get(_GIVEN(entry.id)))
                if may_keep and (is_newer or entry.id in self._stale) and self._is_asked_for(entry, fields):
                    batch.present.append(entry.id)
                elif date and not _is_gone(entry):
                    batch.notes[_GONE(entry.id)] = date
            kept += batch.present
            yield batch
        unchanged = len(self._stale.keys() & unlisted)
        for outcome, count in {"unchanged": unchanged, "duplicate": self._stale.total() - unchanged}.items():
            if count:
                run.result.outcomes.add(outcome, count)
        if kept:
            run.result.messages.append(
                f"Records that were added, changed or deleted after these responses were saved stay as they "
                f"are ({len(kept):,}, such as {min(kept)}). To go back to the responses, run "
                f"`haywain run {run.source.name} --full --accept-deletions`."
            )

    def _is_asked_for(self, entry: Entry, fields: Fields) -> bool:
        origin = self._run.baseline.earlier_origin
        return not (origin and fields and self._run.source.has_given_up(origin, entry.datestamp, fields))


def _is_gone(entry: Entry) -> bool:
    return entry.state == "deleted" or bool(entry.gone)


def _note_of(entry: Entry) -> str:
    return (_GONE if _is_gone(entry) else _GIVEN)(entry.id)


def _is_outdated(item: Item, entry: Entry, date: str | None) -> bool:
    """By datestamp, and in a tie by the response's date. An absence has only the latter."""
    if is_older(item.datestamp, entry.datestamp):
        return True
    return is_older(item.sent, date) and (_is_gone(entry) or not is_older(entry.datestamp, item.datestamp))


def _date_of_list(fields: Fields, lists: dict[str, str]) -> str:
    """Of the latest that would have had this record."""
    own = [date for name, date in lists.items() if not name or is_in(fields.get("set_spec", []), [name])]
    return max(own or lists.values(), default="")
