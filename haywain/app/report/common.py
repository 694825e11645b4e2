"""What the common records lack: the findings of the rules, and the values that could not be placed."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from haywain.app.report.markup import E, classed, counted, note, number, section, table, text
from haywain.ledger.published import Published
from haywain.xml import Element

SPELLINGS, RULES = 10, 50  # the most that are shown


def common_sections(view: Published) -> Iterator[Element]:
    found, withheld = view.count_findings()
    if found:
        lead = f"{counted(found, 'record')} with findings, of which {withheld:,} withheld."
        rows = [
            [text(rule), number(count), text(detail)] for rule, count, detail in view.commonest_rules(RULES)
        ]
        yield section(
            "findings",
            "Findings",
            note(lead, " findings.jsonl lists them all."),
            table("findings", ["Rule", "#Findings", "For example"], rows),
        )
    rows = []
    for (key, total), spellings in groupby(view.commonest_unplaced(SPELLINGS), itemgetter(0, 1)):
        items = [E.li(text(value, 200), E.small(f" ×{count:,}")) for _, _, value, count in spellings]
        rows.append([text(key), number(total), classed("ul", "values", *items)])
    if rows:
        remedy = note(
            "These have no standard form. To give them one, list them under the source's ",
            E.code("vocabulary"),
            ", or correct them in a transform.",
        )
        listed = table("unplaced", ["Key", "#Values", "Commonest spellings"], rows)
        yield section("unplaced", "Values that could not be placed", remedy, listed)
