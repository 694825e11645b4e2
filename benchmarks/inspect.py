"""How long a user waits: for help, a preview, the reports, a DataFrame and an export."""

import shutil
import sys

from benchmarks.harness import HAYWAIN, count_lines, first_run, measure, report, scratch, side_by_side
from benchmarks.providers import serving

HELP_WITHIN = 0.3  # seconds

_WITHOUT_REPORTS = """
from haywain.app import cli, report
report.write_report = report.write_index = lambda *arguments: None
cli.main()
"""
_READ = "import haywain; assert haywain.read('s', arrow={})['title'].count() == {}"


def help_text():
    with scratch() as workspace:
        assert "preview" in workspace.call("haywain", "--help").text
        (took,) = side_by_side(lambda: measure(HAYWAIN, "--help", cwd=workspace.folder), repeats=9)
    report("`haywain --help`", took)
    assert took.seconds < HELP_WITHIN


def share_of_reports(work, workspace, *, afresh):
    def run(*command):
        if afresh:
            shutil.rmtree(workspace.output, ignore_errors=True)
        return measure(*command, "run", cwd=workspace.folder)

    without, ours = side_by_side(lambda: run(sys.executable, "-c", _WITHOUT_REPORTS), lambda: run(HAYWAIN))
    assert all(
        'id="fields"' in (folder / "report.html").read_text() for folder in workspace.output.glob("s*")
    )
    report(work, ours, "without reports", without)


def many_sources(sources=100, count=10):
    with scratch() as workspace, serving(count) as url:
        workspace.configure({f"s{number}": {"type": "oai", "url": url} for number in range(sources)})
        share_of_reports(f"{sources} sources of {count} records", workspace, afresh=True)


def one_source(count, *, afresh):
    with scratch() as workspace, serving(count) as url:
        workspace.source(type="oai", url=url)
        folder = workspace.folder
        assert workspace.call("haywain", "preview", "s").text.count("--- MODS") == 3
        report(f"Preview of {count:,} records", measure(HAYWAIN, "preview", "s", cwd=folder))
        first_run(workspace, records=count)
        share_of_reports(
            f"{count:,} records, {'first run' if afresh else 'unchanged'}", workspace, afresh=afresh
        )
        for arrow in (False, True):
            took = measure(sys.executable, "-c", _READ.format(arrow, count), cwd=folder)
            report(f"`haywain.read(arrow={arrow})`, {count:,}", took)
        exported = measure(HAYWAIN, "export", "s", cwd=folder)
        assert count_lines(folder / "exports/s.csv") == count + 1
        report(f"`haywain export --to csv`, {count:,}", exported)


if __name__ == "__main__":
    help_text()
    many_sources()
    one_source(100_000, afresh=True)
    one_source(1_000_000, afresh=False)
