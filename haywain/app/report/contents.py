"""What the records hold: the coverage and values of each field, dates, and samples."""

import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

import msgspec

from haywain.app.inspection.columns import column_name
from haywain.app.inspection.stored import BriefRecord
from haywain.app.report.markup import E, classed, counted, link, note, number, section, share, table, text
from haywain.ledger.ledger import Ledger
from haywain.metadata.edtf import year_range
from haywain.xml import Element

SAMPLE = 3_000
FIELDS, VALUES, RECORDS, BARS = 150, 5, 3, 40  # the most that are shown

_decode = msgspec.json.Decoder(BriefRecord).decode_lines


def content_sections(ledger: Ledger) -> list[Element]:
    total = ledger.live_count
    if not (records := _sample(ledger, total)):
        return []
    basis = []
    if len(records) < total:
        sample = f"Estimated from a sample of {len(records):,} of the {total:,} records"
        basis = [f"{sample}, in which a rare field may be missing; haywain.coverage() counts them all."]
    return [
        section("fields", "Fields", *map(note, basis), *_fields(records)),
        section("dates", "Dates", *_dates(records, total)),
        section("samples", "Sample records", *_samples(records)),
    ]


def _sample(ledger: Ledger, total: int) -> list[BriefRecord]:
    """A random sample, since taking every nth record could coincide with a pattern in the source."""
    keys: Sequence[int] = range(1, ledger.next_key())
    if total > SAMPLE:
        keys = sorted(random.Random(0).sample(keys, SAMPLE * len(keys) // total))
    return [record for lines in ledger.lines_of(keys) for record in _decode(lines)]


def _fields(records: list[BriefRecord]) -> Iterator[Element]:
    cells: dict[str, list[list[str]]] = defaultdict(list)
    for record in records:
        for name, values in record.fields.items():
            cells[name].append(values)
    rows = []
    for key in ("title", "date", "url"):
        given = [value for record in records if (value := getattr(record, key))]
        rows.append(_field_row(key, len(given), len(records), Counter(given)))
        if key in cells and given == list(chain.from_iterable(cells[key])):
            del cells[key]  # its row would repeat this one
    for name in sorted(cells, key=lambda name: (-len(cells[name]), name))[:FIELDS]:
        counts = Counter(chain.from_iterable(cells[name]))
        rows.append(_field_row(column_name(name), len(cells[name]), len(records), counts))
    yield table("fields", ["Field", "Coverage", "#", "#Records", "#Distinct", "Commonest values"], rows)
    if len(cells) > FIELDS:
        yield note(f"Not shown: {counted(len(cells) - FIELDS, 'rarer field')}. haywain.coverage() has all.")


def _field_row(name: str, filled: int, total: int, counts: Counter[str]) -> list[Element]:
    bar, percentage = share(filled, total)
    if len(counts) > VALUES and len(counts) == counts.total():
        values = [E.li(E.small("all differ, such as "), text(next(iter(counts)), 90, field=name))]
    else:
        values = [
            E.li(text(value, 90, field=name), E.small(f" ×{count:,}"))
            for value, count in counts.most_common(VALUES)
        ]
    cells = [text(name, 100), bar, classed("td", "number", percentage)]
    return [*cells, number(filled), number(len(counts)), classed("ul", "values", *values)]


def _dates(records: list[BriefRecord], total: int) -> Iterator[Element]:
    years: Counter[int] = Counter()
    for date, count in Counter([record.date for record in records]).items():
        first, last = year_range((date or "").partition("T")[0])
        if (year := last if first is None else first) is not None:
            years[year] += count
    among = f"{len(records):,} sampled" if len(records) < total else f"{total:,}"
    if not years:
        yield note(f"None of the {among} records has a date that could be read.")
        return
    span = f"from {min(years)} to {max(years)}" if len(years) > 1 else f"in {min(years)}"
    yield note(f"Dated: {years.total():,} of {among} records, {span}. A range counts where it starts.")
    bars = list(_bars(years))
    tallest = max(count for _, _, count in bars)
    every = 1 + len(bars) // 14
    columns = [
        E.li(
            E.div(E.small(f"{count:,}" if count else ""), style=f"height:{100 * count / tallest:.1f}%"),
            E.span(label if place % every == 0 or not label[-1].isdigit() else ""),
            title=f"{label}{until}: {counted(count, 'record')}",
        )
        for place, (label, until, count) in enumerate(bars)
    ]
    yield classed("div", "scroll", classed("ol", "histogram", *columns))


def _steps() -> Iterator[int]:
    """Widths of a bar in years, without end, since EDTF reaches back to geological time."""
    yield from (1, 2, 5)
    for power in itertools.count():
        yield from (step * 10**power for step in (10, 25, 50))


def _bars(years: Counter[int]) -> Iterator[tuple[str, str, int]]:
    """Outliers, such as the years 0001 and 9999, get one bar at each end, so that the rest stay readable."""
    ordered = sorted(years.elements())
    outliers = len(ordered) // 100
    first, last = ordered[outliers], ordered[-1 - outliers]
    step = next(step for step in _steps() if last - first < step * BARS)
    starts = range(first - first % step, last + 1, step)
    counts: Counter[int] = Counter()
    for year, count in years.items():
        counts[min(max(year - year % step, starts[0] - 1), starts[-1] + 1)] += count
    if earlier := counts[starts[0] - 1]:
        yield "earlier", "", earlier
    for start in starts:
        yield str(start), f" to {start + step - 1}" if step > 1 else "", counts[start]
    if later := counts[starts[-1] + 1]:
        yield "later", "", later


def _samples(records: list[BriefRecord]) -> Iterator[Element]:
    for place, record in enumerate(records[:: max(1, len(records) // RECORDS)][:RECORDS]):
        rows = [E.dt("id"), E.dd(link(record.id))]
        if record.url:
            rows += [E.dt("url"), E.dd(link(record.url))]
        for name, values in list(record.fields.items())[:60]:
            rows.append(E.dt(text(name, 100)))
            rows += [E.dd(text(value, 400, field=name)) for value in values[:10]]
            if len(values) > 10:
                rows.append(E.dd(E.small(f"and {len(values) - 10:,} more")))
        if len(record.fields) > 60:
            rows.append(E.dd(E.small(f"and {counted(len(record.fields) - 60, 'more field')}")))
        heading = E.summary(text(record.title or record.id), " ", E.small(text(record.date or "")))
        yield E.details(heading, E.dl(*rows), {} if place else {"open": ""})
