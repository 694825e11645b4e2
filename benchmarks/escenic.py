"""Converts a large Escenic export, beside a bare lxml pass over the same files.

`python -m benchmarks.escenic [ITEMS]`. A quarter of the size comes first, to show how time grows.
"""

import random
import sys

from lxml import etree

from benchmarks.harness import HAYWAIN, count_lines, first_run, measure, report, scratch, side_by_side
from tests.nodes.sources.escenic.exports import document, files, inline, item, picture, png

PER_FILE = 10_000
MAX_MEGABYTES = 500
TEXT = "<p>The wheel turned at <em>noon</em> on Saturday, for the first time in forty years.</p>" * 6
BYLINE = '<author username="newsdesk" first-name="Example" last-name="Newsdesk"/>'

BARE_PASS = """
import pathlib, sys
from lxml import etree
count = 0
for file in pathlib.Path("export").glob("*.xml"):
    for _, element in etree.iterparse(file, tag="{*}content"):
        count += 1
        element.clear()
assert count == int(sys.argv[1])
"""


def write_export(workspace, size):
    """Three relations to an item, across files in no order. Returns the ids that should survive."""
    chance, pictures = random.Random(size), size // 50
    left, elements, live = 3 * size, [], set()
    for number in range(size):
        if number < pictures:
            workspace.write(f"export/img/{number}.png", png(number % 256))
            elements.append(picture(number, f"img/{number}.png"))
            live.add(number)
            continue
        targets = chance.sample(range(number), left // (size - number))
        left -= len(targets)
        is_draft = number > 0.8 * size and chance.random() < 0.2
        date = (
            f'publishdate="2014-05-{number % 28 + 1:02} {number % 24:02}:{number % 59:02}:{number % 53:02}.0"'
        )
        state = "draft" if is_draft else "published"
        elements.append(
            item(number, targets[1:], TEXT + inline(targets[0]), state=state, more=BYLINE, keys=date)
        )
        if not is_draft and live.issuperset(targets):
            live.add(number)
    chance.shuffle(elements)
    for start in range(0, size, PER_FILE):
        workspace.write(f"export/{start}.xml", document(*elements[start : start + PER_FILE]))
    return {str(number) for number in live}


def check(workspace, live, size):
    seen = set()
    for file in files(workspace):
        for content in etree.parse(file).getroot():
            assert seen.issuperset(relation.get("sourceid") for relation in content.iter("{*}relation"))
            seen.add(content.get("sourceid"))
    assert seen == live
    assert count_lines(workspace.output / "s" / "problems.jsonl") == size - len(live)


def convert(size):
    with scratch() as workspace:
        live = write_export(workspace.source(type="escenic", path="export"), size)

        def ours():
            result = first_run(workspace, records=len(live))
            check(workspace, live, size)
            return result

        def bare():
            return measure(sys.executable, "-c", BARE_PASS, size, cwd=workspace.folder)

        first, lxml = side_by_side(ours, bare)
        work = f"Escenic, {size:,} items with {3 * size:,} relations, {size - len(live):,} excluded"
        report(work, first, "bare lxml pass", lxml)
        again = measure(HAYWAIN, "run", cwd=workspace.folder)
        assert workspace.counts() == {"unchanged": len(live), "excluded": size - len(live)}
        report("The same again, unchanged", again)
        assert max(first.megabytes, again.megabytes) < MAX_MEGABYTES
        return first.seconds, lxml.seconds


if __name__ == "__main__":
    size = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000
    (quarter, _), (whole, bare) = convert(size // 4), convert(size)
    print(
        f"Four times the items take {whole / quarter:.1f} times as long: {whole / bare:.0f} bare lxml passes."
    )
