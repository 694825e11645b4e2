"""Each way of using an OAI-PMH source, at the usual size and at ten times that."""

import shutil

from benchmarks.harness import BONOBO, HAYWAIN, count_lines, first_run, measure, report, scratch, side_by_side
from benchmarks.providers import dublin_core, marc, mods, serving


def first_run_and_rerun(count):
    with scratch() as workspace, serving(count) as url:
        workspace.configure({"s": {"type": "oai", "url": url}}, defaults={})
        first = first_run(workspace, records=count)
        (again,) = side_by_side(lambda: measure(HAYWAIN, "run", cwd=workspace.folder))
        assert workspace.counts() == {} and workspace.summary()["records"] == count
        report(f"{count:,} oai_dc records", first)
        report(f"The same, unchanged: {again.seconds / first.seconds:.1%} of the first run", again)


def variants(count):
    for metadata, load in [(mods, []), (marc, []), (dublin_core, ["mods"]), (dublin_core, ["ocfl"])]:
        size = count // 10 if load == ["ocfl"] else count
        with scratch() as workspace, serving(size, metadata=metadata) as url:
            workspace.configure({"s": {"type": "oai", "url": url, "load": ["json", *load]}}, defaults={})
            work = f"{size:,} {metadata.__name__} records into {' and '.join(['json', *load])}"
            report(work, first_run(workspace, records=size))
            if load:
                made = workspace.output.glob("s/mods/*.xml" if "mods" in load else "repository/*/*/*/*/v1")
                assert sum(1 for _ in made) == size


def ways_in(count):
    with scratch() as workspace, serving(count) as url:
        workspace.configure({"s": {"type": "oai", "url": url}}, defaults={})
        report(f"{count:,} records, `haywain run`", first_run(workspace, records=count))
        print(f"Their ledger: {(workspace.output / 's/ledger.sqlite').stat().st_size / 1e6:.0f} MB")
        report(f"{count:,} records, `--offline`", measure(HAYWAIN, "run", "--offline", cwd=workspace.folder))
        assert workspace.counts() == {"unchanged": count}
        shutil.rmtree(workspace.output)
        by_bonobo = measure(BONOBO, "run", "-m", "pipelines.oai", cwd=workspace.folder)
        assert count_lines(workspace.output / "s/records.jsonl") == count
        report(f"{count:,} records, `bonobo run`", by_bonobo)


if __name__ == "__main__":
    for count in (10_000, 100_000):
        ways_in(count)
        variants(count)
    for count in (100_000, 1_000_000):
        first_run_and_rerun(count)
