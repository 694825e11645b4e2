"""1,000 objects into OCFL and a real Fedora, beside a serial loop that does the same writes. Needs Java."""

import os
import pickle
import random
import shutil
import sys

from benchmarks.harness import HAYWAIN, PEER_SCRIPTS, measure, report, scratch, side_by_side
from tests.support.archive import Archive
from tests.support.fedora import PASSWORD, Server
from tests.support.repositories import Fedora, Ocfl

COUNT = 1000


def main(workspace):
    os.environ["FEDORA_PASSWORD"] = PASSWORD
    archive, chance = Archive(workspace, {}), random.Random(1)
    for number in range(COUNT):
        archive.set(f"r{number}", files=[archive.file(f"scan{number}", chance.randbytes(20_000))])
    archive.write()

    def ingest(repository):
        shutil.rmtree(workspace.output, ignore_errors=True)
        archive.configure({"main": repository.settings})
        return measure(HAYWAIN, "run", cwd=workspace.folder)

    local = Ocfl(workspace.output / "repository")
    result, objects = ingest(local), local.objects()
    assert len(objects) == COUNT
    report(f"{COUNT:,} objects into OCFL", result)
    ready_made = {pid: (held.label, held.streams) for pid, held in objects.items()}
    workspace.write("objects.pickle", pickle.dumps(ready_made))

    def serial(repository):
        script = PEER_SCRIPTS / "fedora_requests.py"
        return measure(sys.executable, script, repository.url, cwd=workspace.folder)

    with Server("fedora", workspace.folder / "fedora", java_options="") as server:

        def checked(load):
            result = load(repository := Fedora(server))
            assert len(pids := repository.pids()) == COUNT
            assert all(len(repository.read(pid).streams) == 4 for pid in pids[::50])
            return result

        checked(ingest)  # warms the server up
        ours, theirs = side_by_side(lambda: checked(ingest), lambda: checked(serial))
        report(f"{COUNT:,} objects into Fedora", ours, "a serial requests loop", theirs)


if __name__ == "__main__":
    with scratch() as workspace:
        main(workspace)
