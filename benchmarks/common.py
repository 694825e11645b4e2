"""The common export against the harvest that it follows, and the search for duplicates.

SIZE sets the number of records, by default 1,000,000.
"""

import os
import sys

from benchmarks.harness import HAYWAIN, count_lines, first_run, measure, report, scratch
from benchmarks.providers import dublin_core, marc, mods, serving

SIZE = int(os.environ.get("SIZE", 1_000_000))


def export(count, metadata):
    """The harvest has no common record. A second run adds it, and does nothing else."""
    with scratch() as workspace, serving(count, metadata=metadata) as url:
        source = {"type": "oai", "url": url}
        harvest = first_run(workspace.configure({"s": source}, defaults={}), records=count)
        workspace.configure({"s": source | {"load": ["json", "common"]}}, defaults={})
        exported = measure(HAYWAIN, "run", cwd=workspace.folder)
        assert workspace.counts() == {} and count_lines(workspace.output / "s/common.jsonl") == count
        report(f"common.jsonl of {count:,} {metadata.__name__} records", exported, "their harvest", harvest)
        report("The same, unchanged", measure(HAYWAIN, "run", cwd=workspace.folder))


def duplicates(count):
    """Every record of the smaller source is in the larger too. The search starts with no index."""
    copies = count // 10
    with scratch() as workspace, serving(count - copies) as large, serving(copies) as small:
        sources = {"large": {"type": "oai", "url": large}, "small": {"type": "oai", "url": small}}
        workspace.configure(sources, defaults={})
        measure(HAYWAIN, "run", cwd=workspace.folder)
        (workspace.output / ".duplicates.sqlite").unlink()
        script = f"import haywain; found = len(haywain.duplicates()); assert found == {copies}, found"
        for work in (f"{copies:,} duplicates among {count:,} records", "The same, unchanged"):
            report(work, measure(sys.executable, "-c", script, cwd=workspace.folder))


if __name__ == "__main__":
    export(SIZE, dublin_core)
    export(SIZE // 10, mods)
    export(SIZE // 10, marc)
    duplicates(SIZE)
