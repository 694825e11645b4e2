"""OAI-PMH to JSON Lines, beside scythe and Sickle."""

from contextlib import ExitStack

from benchmarks.harness import HAYWAIN, count_lines, first_run, measure, peer, report, scratch, side_by_side
from benchmarks.providers import marc, mods, serving


def one_source(work, count, repeats=3, **options):
    with scratch() as workspace, serving(count, **options) as url:
        workspace.configure({"s": {"type": "oai", "url": url}}, defaults={})
        ours, scythe, sickle = side_by_side(
            lambda: first_run(workspace, records=count),
            lambda: peer("oai_scythe.py", url, cwd=workspace.folder, records=count),
            lambda: peer("oai_sickle.py", url, cwd=workspace.folder, records=count),
            repeats=repeats,
        )
        report(work, ours, "scythe", scythe)
        report(work, ours, "Sickle", sickle)


def many_sources(hosts=10, each=10, count=250):
    with scratch() as workspace, ExitStack() as stack:
        servers = [stack.enter_context(serving(count, latency=0.1, seed=seed)) for seed in range(hosts)]
        urls = [f"{url}/{number}" for url in servers for number in range(each)]
        workspace.configure({f"s{n}": {"type": "oai", "url": url} for n, url in enumerate(urls)}, defaults={})
        ours = measure(HAYWAIN, "run", cwd=workspace.folder)
        assert sum(map(count_lines, workspace.output.glob("*/records.jsonl"))) == count * len(urls)
        serial = peer("oai_sickle.py", *urls, cwd=workspace.folder, records=count * len(urls))
        report(
            f"{len(urls)} sources of 3 pages on {hosts} hosts, 100 ms",
            ours,
            "Sickle, one after another",
            serial,
        )


if __name__ == "__main__":
    one_source("OAI-PMH, 1,000 records, no latency", 1000)
    one_source("OAI-PMH, 100,000 records in pages of 100, no latency", 100_000)
    one_source("The same, as MODS", 100_000, metadata=mods)
    one_source("The same, as MARCXML", 100_000, metadata=marc)
    one_source("The same, as oai_dc with rising ids", 100_000, order="number")
    one_source("OAI-PMH, 100,000 records in pages of 1,000, no latency", 100_000, page=1000)
    one_source("OAI-PMH, 300 pages at 100 ms, in order of date", 30_000, 1, latency=0.1)
    one_source("OAI-PMH, 300 pages at 100 ms, in no order", 30_000, 1, latency=0.1, order="id", seed=2)
    many_sources()
