"""A large set with planted faults ends exactly right, however often the run is killed."""

import random
import signal
import time

from tests.nodes.sources.mets.making import Space, batch, entry, mets

FAULTS = {7: "MISSING_FILE", 19: "BAD_CHECKSUM", 31: "BAD_SIZE", 43: "LOCATION_OUTSIDE"}  # in every 50

# Kills the process just before its Nth rename or removal within the batch set.
TRIPWIRE = """
import os, sys
from haywain import transform

left = int(os.environ.get("STEPS", -1))

def hook(event, arguments):
    global left
    if event in ("os.rename", "os.remove") and "/frid/" in str(arguments[0]) and (left := left - 1) == -1:
        os.kill(os.getpid(), 9)

sys.addaudithook(hook)
transform("s")(lambda record: record)
"""


def plant(space, count):
    """Gives the listing that should result, and the reason for each file that should fail."""
    documents, listing, reasons = [], ["completedBatchFiles/b.xml", "failedBatchFiles/cut.xml"], {}
    for number in range(1, count + 1):
        name, content, fault = f"{number}.tif", b"%d" % number, FAULTS.get(number % 50)
        stated = {"BAD_CHECKSUM": b"x" * len(content), "BAD_SIZE": content * 2}.get(fault, content)
        href = {"MISSING_FILE": "none.tif", "LOCATION_OUTSIDE": f"../../{name}"}.get(fault, name)
        documents.append(mets(str(number), entry(href, stated), "shared.txt"))
        space.put(f"files/{name}", content)
        part = f"b-{number:05}.xml"
        listing += (
            [f"failed/{part}", f"files/{name}"] if fault else [f"completed/{part}", f"completed/{name}"]
        )
        reasons |= {part: fault} if fault else {}
    space.put("files/shared.txt", "for all")
    space.put("work/b.xml", batch(*documents))
    space.put("work/cut.xml", batch(mets("Cut"), mets("Off"))[:-20])
    return sorted([*listing, "files/shared.txt"]), reasons | {"cut.xml": "BAD_BATCH_FILE"}


def check(space, count, listing, reasons):
    assert (space.listing(), space.reasons()) == (listing, reasons)
    objects = space.objects()
    assert len(objects) == len(space.repository.objects()) == count - len(reasons) + 1
    assert all(
        (held.streams["FILE"], held.versions) == (label.encode(), 1) for label, held in objects.items()
    )
    rows = sorted((row["Ingest File"], row["PID"]) for row in space.pid_rows())
    assert rows == sorted((f"b-{int(label):05}.xml", held.pid) for label, held in objects.items())
    assert [sum(column) for column in zip(*space.tallies(), strict=True)] == [len(objects), len(reasons), 0]
    assert all("".join(space.reports()).count(f"{name}: {why}:") == 1 for name, why in reasons.items())
    assert len(list(space.root.glob("logs/*"))) == 2 * len(space.reports())


def test_500_objects_killed_at_random_moments(workspace, repository):
    space, chance, kills = Space(workspace), random.Random(1), 0
    space.repository = repository
    space.configure({"main": repository.settings})
    expected = plant(space, 500)
    while True:
        with workspace.start("haywain", "run") as process:
            deadline = time.monotonic() + chance.uniform(0.4, 1) * 1.4**kills
            while process.poll() is None and time.monotonic() < deadline:
                time.sleep(0.01)
            process.kill()
        if process.returncode != -signal.SIGKILL:
            break
        kills += 1
    assert (process.returncode, kills > 0) == (1, True)
    check(space, 500, *expected)


def test_killed_among_its_moves(space):
    space.workspace.write("tripwire.py", TRIPWIRE)
    space.configure(transforms=["tripwire.py"])
    expected = plant(space, 7)
    # While splitting, among the METS files, between the two reports, and among the content files.
    for steps in (3, 8, 5, 4):
        assert space.workspace.call("haywain", "run", env={"STEPS": str(steps)}).code == -signal.SIGKILL
    assert space.workspace.call("haywain", "run").code == 1
    check(space, 7, *expected)
