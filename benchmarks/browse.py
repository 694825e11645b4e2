"""`haywain browse` on 1,000,000 records: the time to index them, and of searches with all their facets.

The words follow Zipf's law, so the commonest are in nearly every record. Nothing is cached between searches.
The memory is the server's peak, indexing included, and is read from /proc. RECORDS sets another size.
"""

import csv
import os
import random
import statistics
import time
from collections import Counter
from itertools import accumulate

from benchmarks.harness import HAYWAIN, Measure, measure, peak_memory, report, scratch
from tests.support.browse import Site, facet, heading, total

COUNT = int(os.environ.get("RECORDS", 1_000_000))
SOURCES = 10
WORDS = ["the", "of", "and", "地図", "map", "مخطوطة", "école", *(f"w{number}" for number in range(100_000))]
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
RIGHTS = ["CC BY 4.0", "CC0", "In copyright", "CC BY-NC 4.0", ""]
LANGUAGES = ["eng", "fra", "deu", "ara", "jpn", "lat", "spa", "ita", "eng;lat", ""]
SEARCHES = [
    {},
    {"page": COUNT // 25},
    {"language": "eng", "type": "Text", "from": 1800, "to": 1899},
    {"q": "the"},
    {"q": "the", "language": "fra", "finding": "require rights"},
    {"q": "the of"},
    {"q": '"of the"'},
    {"q": "地図"},
    {"q": "ecole"},
    {"q": "the w100"},
    {"q": "w50000"},
]


def write_sources(workspace):
    """Returns how many records have each word."""
    choose, having = random.Random(0), Counter()
    for source in range(SOURCES):
        with (workspace.folder / f"s{source}.csv").open("w", newline="") as file:
            table = csv.writer(file)
            table.writerow(["id", "title", "creator", "description", "date", "language", "type", "rights"])
            for number in range(source, COUNT, SOURCES):
                words = choose.choices(WORDS, cum_weights=WEIGHTS, k=60)
                having.update(set(words))
                texts = map(" ".join, (words[:7], words[7:9], words[9:]))
                facets = map(choose.choice, (LANGUAGES, ["Text", "StillImage", "Sound"], RIGHTS))
                table.writerow([number, *texts, choose.randint(1500, 2020), *facets])
    keys = {"type": "table", "rules": {"require": ["rights"]}, "load": []}
    workspace.configure({f"s{one}": keys | {"path": f"s{one}.csv"} for one in range(SOURCES)})
    return having


def time_searches(site, having):
    medians = []
    for parameters in SEARCHES:
        found = total(page := site.search(**parameters))
        assert found == sum(facet(page, "source").values())
        if list(parameters) == ["q"] and parameters["q"] in having:
            assert found == having[parameters["q"]]
        times = []
        for _ in range(11):
            start = time.perf_counter()
            assert site.get(**parameters).ok
            times.append(1000 * (time.perf_counter() - start))
        medians.append(statistics.median(times))
        shown = "&".join(f"{name}={value}" for name, value in parameters.items())
        print(f"| `/?{shown}`, {found:,} found | {medians[-1]:.0f} ms | | |", flush=True)
    summary = f"{statistics.median(medians):.0f} ms, {peak_memory(site.process):.0f} MB"
    print(f"| The median of those searches | {summary} | | |")


def start_up(site, work, began):
    while "so far" in heading(page := site.page()):
        time.sleep(1)
    assert total(page) == COUNT
    report(work, Measure(time.perf_counter() - began, peak_memory(site.process)))


def main():
    with scratch() as workspace:
        having = write_sources(workspace)
        measure(HAYWAIN, "run", cwd=workspace.folder)
        began, site = time.perf_counter(), Site(workspace)
        try:
            start_up(site, f"Indexing {COUNT:,} records", began)
            time_searches(site, having)
            site.stop()
            began, site = time.perf_counter(), Site(workspace)
            start_up(site, "Starting again with that index", began)
        finally:
            site.stop()


if __name__ == "__main__":
    main()
