"""CSV to JSON Lines, beside dlt and Catmandu. RECORDS sets another size."""

import csv
import os
import random

from benchmarks.harness import HAYWAIN, catmandu, first_run, measure, peer, report, scratch, side_by_side
from benchmarks.providers import date, words

COUNT = int(os.environ.get("RECORDS", 100_000))
HEADINGS = "id title creator date subject description publisher type format language rights url"


def write(workspace, count):
    """About 500 bytes a row, with ids in no order."""
    choose = random.Random(1)
    with (workspace.folder / "table.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(HEADINGS.split())
        for number in range(count):
            row = [f"{choose.getrandbits(16):05}.{number}", words(choose, 8)]
            row += [f"{words(choose, 1)}, {words(choose, 1)}", date(choose), words(choose, 3)]
            row += [f'{words(choose, 30)}, "and more"', "Example University", "Text", "application/pdf", "en"]
            writer.writerow([*row, "Public domain", f"https://example.org/item/{number}"])
    workspace.configure({"s": {"type": "table", "path": "table.csv"}}, defaults={})


if __name__ == "__main__":
    with scratch() as workspace:
        write(workspace, COUNT)
        ours, *theirs = side_by_side(
            lambda: first_run(workspace, records=COUNT),
            lambda: peer("table_dlt.py", "table.csv", cwd=workspace.folder, records=COUNT),
            lambda: catmandu("CSV", "table.csv", cwd=workspace.folder, records=COUNT),
        )
        for name, measured in zip(["dlt", "Catmandu"], theirs, strict=True):
            report(f"CSV, {COUNT:,} rows", ours, name, measured)
        report("The same, unchanged", measure(HAYWAIN, "run", cwd=workspace.folder))
        write(workspace, 10 * COUNT)
        report(f"CSV, {10 * COUNT:,} rows", first_run(workspace, records=10 * COUNT))
