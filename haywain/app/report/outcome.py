"""How a run ended: its verdict, problems and repairs, and the runs before it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import msgspec

from haywain.app.report.markup import (
    E,
    classed,
    counted,
    link,
    note,
    number,
    section,
    table,
    text,
    verdict_label,
    when,
)
from haywain.ledger.ledger import Ledger
from haywain.result import OUTCOMES, Problem
from haywain.verdict import Summary
from haywain.xml import Element

CAUSES, DETAILS, IDS, RUNS = 30, 5, 5, 10  # the most that are shown
COUNT_HEADINGS = ["#Records", "#New", "#Changed", "#Deleted", "#Excluded", "#Failed"]


def verdict_section(summary: Summary) -> Element:
    causes = [cause for cause in (summary.cause, *summary.other_causes) if cause]
    lines = [E.p(text(line, 1000)) for line in [*causes[:10], *summary.messages[:10]]]
    if len(causes) > 10:
        lines.append(note(f"run.json lists {counted(len(causes) - 10, 'more cause')}."))
    counts = {"records": summary.records} | summary.counts
    tiles = [
        classed("li", name if count else "nil", E.b(f"{count:,}"), f" {name}")
        for name in ("records", "announced", *OUTCOMES)
        if (count := counts.get(name)) is not None
    ]
    heading = E.h1(text(summary.source), " ", verdict_label(summary.status))
    if summary.started:
        took = f"Run {summary.run}, {when(summary.started)}, {summary.seconds or 0:,.1f} s"
        lines += [classed("ul", "counts", *tiles), note(took)]
    return classed("header", summary.status, {"id": "verdict"}, heading, *lines)


def problem_sections(problems: Iterable[Problem]) -> Iterator[Element]:
    counts: Counter[tuple[str, str]] = Counter()
    examples: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(dict)
    for problem in problems:
        counts[cause := (problem.state, problem.reason)] += 1
        details = examples[cause]
        if len(details) < DETAILS:
            details.setdefault(problem.detail, [])
        if (ids := details.get(problem.detail)) is not None and len(ids) < IDS:
            ids.append(problem.id)
    groups = []
    for state, reason in sorted(counts, key=lambda cause: (cause[0] != "failed", -counts[cause]))[:CAUSES]:
        count, details = counts[state, reason], examples[state, reason]
        label = classed("span", f"label {state}", f"{count:,} {state}")
        groups += [E.h3(label, " ", E.code(text(reason, 100))), *_explained(details)]
        if unlisted := count - sum(map(len, details.values())):
            groups.append(note(f"And {unlisted:,} more."))
    if groups:
        whole = note("Every one is in ", E.a("problems.jsonl", href="problems.jsonl"), ".")
        yield section("problems", "Problems", *groups, whole)


def repair_sections(summary: Summary) -> Iterator[Element]:
    ids: dict[str, list[str]] = defaultdict(list)
    for id, repairs in summary.repairs.items():
        for repair in repairs:
            ids[repair].append(id)
    if ids:
        commonest = sorted(ids, key=lambda repair: -len(ids[repair]))[:CAUSES]
        lead = note(f"{counted(summary.repaired, 'record')} had to be repaired to be read. For example:")
        yield section("repairs", "Repairs", lead, *_explained({name: ids[name][:IDS] for name in commonest}))


def history_sections(ledger: Ledger, summary: Summary) -> Iterator[Element]:
    earlier = msgspec.convert(ledger.summaries(summary.run or 0, RUNS)[::-1], list[Summary])
    if rows := [[when(run.started), verdict_label(run.status), *count_cells(run)] for run in earlier]:
        yield section("runs", "Earlier runs", table("runs", ["Started", "Verdict", *COUNT_HEADINGS], rows))


def count_cells(summary: Summary | None) -> list[Element]:
    counts = summary.counts | {"records": summary.records} if summary else {}
    return [number(counts.get(heading[1:].lower())) for heading in COUNT_HEADINGS]


def _explained(ids_by_sentence: dict[str, list[str]]) -> Iterator[Element]:
    for sentence, ids in ids_by_sentence.items():
        yield E.p(text(sentence, 1000))
        yield classed("ul", "ids", *[E.li(link(id)) for id in ids])
