"""The page for a provider: what to mend, with examples, in words that are addressed to them."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import chain, zip_longest
from pathlib import Path

from haywain.app.feedback.survey import COVERED, EXAMPLES, Affected, Example, Issue, Survey, advice
from haywain.app.report.markup import (
    E,
    classed,
    counted,
    link,
    note,
    number,
    page,
    render,
    section,
    share,
    table,
    text,
)
from haywain.xml import Element

SHOWN, ISSUES, FIRST_STEPS = 3, 30, 3  # open examples of an issue, issues in a section, and in the summary

_SECTIONS = {
    "failures": ("Records that we could not take", "We have no current copy of these."),
    "gaps": ("Gaps in the records", "These make an item harder to find or to reuse."),
    "links": ("Broken links", "Readers who follow these do not reach the item."),
    "repairs": ("Repairs that we made", "We mended these in our copy. Other harvesters may lose them."),
    "unchecked": ("Links that we could not check", "We do not count these as broken."),
}
_TOTALS = {"gaps": "with gaps", "links": "broken links", "repairs": "repaired", "failures": "not taken"}


def provider_page(provider: str, surveys: list[Survey], all_sources: int) -> bytes:
    counts = sum((survey.counts for survey in surveys), Counter[str]())
    issues = _merged(surveys)
    parts = [
        _header(provider, surveys, counts, all_sources),
        *_first_steps(issues),
        *_by_source(surveys),
        *_issue_sections(issues, with_source=len(surveys) > 1),
        *_coverage(surveys, counts["records"]),
        section("basis", "What this report covers", *map(note, _basis(surveys, counts))),
    ]
    style = Path(__file__).with_name("style.css").read_text()
    return page(f"Metadata report for {text(provider).text}", render(*parts), style)


def _merged(surveys: list[Survey]) -> dict[Issue, Affected]:
    """The commonest first, each with examples from every source in turn."""
    merged = {}
    for issue in dict.fromkeys(issue for survey in surveys for issue in survey.issues):
        found = [survey.issues[issue] for survey in surveys if issue in survey.issues]
        examples = filter(None, chain(*zip_longest(*(one.examples for one in found))))
        merged[issue] = Affected(sum(one.count for one in found), list(examples)[:EXAMPLES])
    ordered = sorted(merged.items(), key=lambda pair: -pair[1].count)
    return dict(chain(*([one for one in ordered if one[0].section == name][:ISSUES] for name in _SECTIONS)))


def _header(provider: str, surveys: list[Survey], counts: Counter[str], all_sources: int) -> Element:
    tiles = [E.li(E.b(f"{counts['records']:,}"), " records")]
    for name, words in _TOTALS.items():
        if name != "links" or counts["asked"]:
            words = words.removesuffix("s") if (name, counts[name]) == ("links", 1) else words
            tiles.append(
                classed("li", name if counts[name] else "nil", E.b(f"{counts[name]:,}"), f" {words}")
            )
    lead = "Thank you for sharing your records. "
    if len(surveys) < all_sources:
        lead += f"This report covers {len(surveys)} of your {all_sources} collections. "
    if any(survey.issues for survey in surveys):
        lead += (
            "This is what we found in them, and what you can do. We pick up corrections when we next harvest."
        )
    elif all(survey.is_complete for survey in surveys):
        lead += "We found nothing that you need to correct."
    else:
        lead += "Our last harvest was not complete, so we cannot yet say whether anything needs correcting."
    if withheld := counts["withheld"]:
        lead += f" We cannot publish {counted(withheld, 'record')} until the gaps below are filled."
    eyebrow = classed("p", "eyebrow", f"Metadata report · {_day(datetime.now(UTC))}")
    return classed(
        "header", "cover", eyebrow, E.h1(text(provider)), E.p(lead), classed("ul", "counts", *tiles)
    )


def _first_steps(issues: dict[Issue, Affected]) -> Iterator[Element]:
    numbered = [(place, issue) for place, issue in enumerate(issues) if issue.section != "unchecked"]
    if len(numbered) > FIRST_STEPS:
        items = [
            E.li(
                E.a(text(issue.heading), href=f"#issue-{place}"),
                E.small(counted(issues[issue].count, "record")),
            )
            for place, issue in sorted(numbered, key=lambda pair: -issues[pair[1]].count)[:FIRST_STEPS]
        ]
        yield section("start", "Where to start", classed("ol", "steps", *items))


def _by_source(surveys: list[Survey]) -> Iterator[Element]:
    if len(surveys) > 1:
        headings = ["Source", "#Records", *(f"#{words.capitalize()}" for words in _TOTALS.values())]
        rows = [
            [text(one.source.name)]
            + [
                number(one.counts[name] if name != "links" or one.counts["asked"] else None)
                for name in ("records", *_TOTALS)
            ]
            for one in surveys
        ]
        yield section("sources", "By source", table("sources", headings, rows))


def _issue_sections(issues: dict[Issue, Affected], *, with_source: bool) -> Iterator[Element]:
    for name, (heading, lead) in _SECTIONS.items():
        cards = [
            _card(issue, issues[issue], f"issue-{place}", with_source)
            for place, issue in enumerate(issues)
            if issue.section == name
        ]
        if len(cards) == ISSUES:
            lead += f" The {ISSUES} commonest kinds are shown."
        if cards:
            yield section(name, heading, note(lead), *cards)


def _card(issue: Issue, affected: Affected, id: str, with_source: bool) -> Element:
    items = [_example(example, with_source) for example in affected.examples]
    parts = [
        E.h3(text(issue.heading), " ", classed("span", "label", counted(affected.count, "record"))),
        classed("p", "advice", E.b("What you can do: "), issue.advice),
        classed("ul", "examples", *items[:SHOWN]),
    ]
    if more := items[SHOWN:]:
        left = affected.count - SHOWN
        summary = f"{len(more):,} more" if len(more) == left else f"{len(more):,} of the other {left:,}"
        parts.append(E.details(E.summary(summary), classed("ul", "examples", *more)))
    return classed("article", issue.section, {"id": id}, *parts)


def _example(example: Example, with_source: bool) -> Element:
    about = [example.source] * with_source + [example.id] * bool(example.title)
    name = link(example.url or example.id, example.title or example.id)
    item: Element = E.li(E.div(name, " ", E.small(text(" · ".join(about)))))
    if example.detail:
        item.append(E.div(text(example.detail, 600)))
    return item


def _coverage(surveys: list[Survey], records: int) -> Iterator[Element]:
    items = []
    for key in COVERED if records else ():
        bar, words = share(sum(survey.filled[key] for survey in surveys), records)
        items.append(E.li(E.span(advice()["keys"][key][0].capitalize()), bar, E.b(words)))
    if items:
        lead = note("The share of your records in which we found each of these.")
        yield section("coverage", "How complete the records are", lead, classed("ul", "coverage", *items))


def _basis(surveys: list[Survey], counts: Counter[str]) -> Iterator[str]:
    for survey in surveys:
        which = survey.source.name if len(surveys) > 1 else "your records"
        if survey.read_at:
            day = _day(datetime.fromtimestamp(survey.read_at, UTC))
            yield f"We last updated our copy of {which} on {day}."
        if not survey.is_complete:
            yield f"Our last harvest of {which} was not complete, so we may lack some records or edits."
    if counts["asked"]:
        day = _day(datetime.fromtimestamp(max(survey.last_checked for survey in surveys), UTC))
        links = counted(counts["all links"], "link")
        yield f"We have tried {counts['asked']:,} of {links}, most recently on {day}."
    elif counts["all links"]:
        yield "We have not checked the links yet."


def _day(time: datetime) -> str:
    return f"{time.day} {time:%B %Y}"
