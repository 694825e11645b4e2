"""A withheld record stays so if it would pass only for having lost a field."""

from functools import cache, partial
from typing import Any

from haywain.batch import Item
from haywain.errors import RecordError
from haywain.record import Record, decode
from haywain.run import Run
from nodes.filters.checker import INACTIVE, Checker
from nodes.filters.kept_out import KeptOut
from nodes.filters.withholding import may_have_flag


def keep_withheld(run: Run[Any], items: list[Item]) -> None:
    """Such an item fails, and so keeps its last good version."""
    withholds, checker = run.source.withholds, cache(partial(Checker, run.source))

    def reasons(record: Record) -> set[str]:
        findings = checker()(record).findings if withholds else [INACTIVE] * record.inactive
        return {finding.rule for finding in findings}

    changed = (one for one in items if not one.unchanged)
    due = [one for one in changed if withholds or may_have_flag(one) or (one.context and one.replayed)]
    kept_out = KeptOut(
        run, due, "withheld", lambda entries: run.ledger.records(x for x in entries if x.version), reasons
    )
    for item in due:
        if item.id in kept_out and item.state == "ok" and item.output:
            kept_out.observe(record := decode(*item.output))
            try:
                if not reasons(record):
                    kept_out.refuse(item.id)
            except RecordError as error:
                item.output = item.version = None
                item.set_aside("failed", error.reason, str(error))
    kept_out.save()
