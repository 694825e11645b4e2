"""An aggregator's night: 150 sources into JSON and a real Solr, and `check` of a large config.

Needs Java and Maven. SIZE sets the number of records, by default 1,000,000.
"""

import os
import random
from contextlib import ExitStack, closing
from itertools import accumulate, pairwise

from benchmarks.harness import HAYWAIN, count_lines, measure, report, scratch, side_by_side
from benchmarks.providers import dublin_core, filled
from tests.support.fedora import Server
from tests.support.indexes import Solr
from tests.support.web import Web

SIZE = int(os.environ.get("SIZE", 1_000_000))
SOURCES, HOSTS = 150, 50


def shares():
    """Each source's record numbers. The nth largest has an nth as many as the largest."""
    ends = [*accumulate((1 / rank for rank in range(1, SOURCES + 1)), initial=0)]
    return [range(*bounds) for bounds in pairwise(round(SIZE * end / ends[-1]) for end in ends)]


def night():
    choose, providers = (
        random.Random(1),
        {numbers: filled(numbers, seed=numbers.start) for numbers in shares()},
    )
    with scratch() as workspace, ExitStack() as stack:
        index = Solr(stack.enter_context(Server("solr", workspace.folder / "solr", java_options="")))
        webs, sources = [stack.enter_context(closing(Web())) for _ in range(HOSTS)], {}
        for place, provider in enumerate(providers.values()):
            (web := webs[place % HOSTS]).routes[f"/{place}"] = provider
            sources[f"s{place}"] = {"type": "oai", "url": f"{web.url}/{place}", "load": ["json", "search"]}
        workspace.configure(sources, defaults={}, repositories={"search": index.settings})

        def run(changed):
            for number in changed:
                provider = next(one for numbers, one in providers.items() if number in numbers)
                provider.put(number, metadata=dublin_core(choose, number))
            result = measure(HAYWAIN, "run", cwd=workspace.folder)
            assert sum(workspace.counts(name).get("changed", 0) for name in sources) == len(changed)
            assert sum(map(count_lines, workspace.output.glob("*/records.jsonl"))) == index.count() == SIZE
            return result

        report(f"{SOURCES} sources, {SIZE:,} records into JSON and Solr", first := run([]))
        for _ in range(2):
            later = run(choose.sample(range(SIZE), SIZE // 1000))
            report(f"A night with 0.1% changed: {later.seconds / first.seconds:.1%} of the first run", later)


def check(count=300):
    def checked(**keys):
        source = {"type": "oai", "url": "https://example.org/oai"} | keys
        workspace.configure({f"s{number}": source for number in range(count)}, defaults={})
        return measure(HAYWAIN, "check", cwd=workspace.folder)

    with scratch() as workspace:
        functions = (f'@transform("s{n}")\ndef tidy_{n}(record):\n    return record\n' for n in range(count))
        workspace.write("tidy.py", "\n".join(["from haywain import transform", *functions]))
        shared, plain = side_by_side(lambda: checked(transforms="tidy.py"), checked)
        report(f"`check` of {count} sources that share a transforms file", shared, "without it", plain)


if __name__ == "__main__":
    check()
    night()
