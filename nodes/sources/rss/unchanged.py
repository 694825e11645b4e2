"""Spares a feed of one page from being parsed while it is the same, byte for byte."""

from typing import Any

from haywain.batch import IF_COMPLETE
from haywain.run import Run
from nodes.extract.feeds import Receipt

_NOTE = "extract.only page"


class OnlyPage:
    """What the last reading found, if it was complete and nothing has touched its records since."""

    def __init__(self, run: Run[Any]) -> None:
        self._run = run
        self._settings = [run.mapping, run.source.paged]
        self.signature: str | None = None
        match run.ledger.note(_NOTE):
            case [self._settings, signature, number, records, duplicates] if run.options.limit is None:
                selection = run.ledger.select.as_listed_in(number)
                if selection.count() == records:
                    live = selection.live().count()
                    self.signature = signature
                    self._outcomes = {"unchanged": live, "excluded": records - live, "duplicate": duplicates}

    def count_again(self) -> None:
        for outcome, count in self._outcomes.items():
            self._run.announce(count)
            self._run.result.outcomes.add(outcome, count)

    def notes(self, receipt: Receipt, records: int) -> dict[str, Any]:
        duplicates = self._run.result.outcomes.totals()["duplicate"]
        found = [self._settings, receipt.signature, self._run.number, records, duplicates]
        return {IF_COMPLETE: {_NOTE: found}}
