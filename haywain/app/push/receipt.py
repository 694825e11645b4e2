"""The outcome of one push, for its sender and for the log."""

from typing import Any

import msgspec

from haywain.result import Problem
from haywain.run import Run


class Receipt(msgspec.Struct, omit_defaults=True):
    source: str
    counts: dict[str, int]
    ids: list[str]  # of the records that are accepted: all but those under `problems`
    problems: list[Problem]
    has_news: bool  # there is a change, a problem or a PID to tell, so the answer is 200 and not 204
    pids: dict[str, str] = {}  # by id

    @classmethod
    def of(cls, run: Run[Any]) -> "Receipt":
        counts, stored = run.result.outcomes.totals(), run.result.stored or {}
        has_news = any(counts[name] for name in ("new", "changed", "deleted", "failed"))
        receipt = cls(run.source.name, counts, [], [], has_news or bool(run.result.pids), run.result.pids)
        entries = run.ledger.entries(stored)
        for entry in map(entries.__getitem__, stored):
            if entry.outcome in ("failed", "excluded"):
                receipt.problems.append(
                    Problem(entry.id, entry.outcome, entry.reason or "", entry.detail or "")
                )
                receipt.has_news |= not stored[entry.id]
            else:
                receipt.ids.append(entry.id)
        return receipt

    @property
    def failures(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.state == "failed"]

    def for_sender(self) -> dict[str, Any]:
        """Leaves out exception messages from the operator's code, which may hold secrets."""
        answer: dict[str, Any] = msgspec.to_builtins(self)
        del answer["has_news"]
        for problem in answer["problems"]:
            if problem["reason"] in ("TRANSFORM_FAILED", "MAPPING_FAILED"):
                problem["detail"] = "The source's mapping failed on it; tell its operator."
        return answer

    def for_log(self) -> str:
        tally = ", ".join(f"{number} {name}" for name, number in self.counts.items() if number)
        first = next((f"; {problem.id}: {problem.detail}" for problem in self.failures), "")
        return (tally or "no records") + first
