"""What became of the records of one push."""

from typing import Any

import msgspec

from haywain.result import Problem
from haywain.run import Run


class Receipt(msgspec.Struct):
    source: str
    counts: dict[str, int]
    ids: list[str]  # of the records that are taken: all but those under `problems`
    problems: list[Problem]
    is_news: bool  # something has changed, or there is something to tell

    @classmethod
    def of(cls, run: Run[Any]) -> "Receipt":
        counts, stored = run.result.outcomes.totals(), run.result.stored or {}
        is_news = any(counts[name] for name in ("new", "changed", "deleted", "failed"))
        receipt = cls(run.source.name, counts, [], [], is_news)
        entries = run.ledger.entries(stored)
        for entry in map(entries.__getitem__, stored):
            if entry.outcome in ("failed", "excluded"):
                receipt.problems.append(
                    Problem(entry.id, entry.outcome, entry.reason or "", entry.detail or "")
                )
                receipt.is_news |= not stored[entry.id]
            else:
                receipt.ids.append(entry.id)
        return receipt

    @property
    def failures(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.state == "failed"]

    def for_sender(self) -> dict[str, Any]:
        """What the operator's code raised may hold anything, so that stays with the operator."""
        answer: dict[str, Any] = msgspec.to_builtins(self)
        del answer["is_news"]
        for problem in answer["problems"]:
            if problem["reason"] in ("TRANSFORM_FAILED", "MAPPING_FAILED"):
                problem["detail"] = "The source's mapping failed on it; tell its operator."
        return answer

    def for_log(self) -> str:
        tally = ", ".join(f"{number} {name}" for name, number in self.counts.items() if number)
        first = next((f"; {problem.id}: {problem.detail}" for problem in self.failures), "")
        return (tally or "no records") + first
