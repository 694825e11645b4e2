"""`haywain verify` of 2 GB in OCFL, beside hashing the same files. MEGABYTES sets another size."""

import os
import sys

from benchmarks.harness import HAYWAIN, measure, report, scratch, side_by_side
from tests.support.archive import Archive

MEGABYTES, BLOCK = int(os.environ.get("MEGABYTES", 2048)), 1 << 20
LIMIT = 1.2  # times as long as hashing

PLAIN_HASH = """
import hashlib, pathlib
for path in pathlib.Path("output/repository").glob("**/files/*/*"):
    with path.open("rb") as file:
        hashlib.file_digest(file, "sha512")
"""


def compare(workspace, objects, files):
    archive, block, size = (
        Archive(workspace, {"main": {"type": "ocfl"}}),
        os.urandom(BLOCK),
        MEGABYTES // objects // files,
    )
    for number in range(objects):
        names = [f"f{number}-{page}" for page in range(files)]
        for name in names:
            with workspace.write(f"files/{name}", name).open("ab") as file:
                file.writelines([block] * size)
        archive.set(f"r{number}", files=[{"name": name, "location": f"files/{name}"} for name in names])
    archive.write()
    measure(HAYWAIN, "run", cwd=workspace.folder)

    measure(sys.executable, "-c", PLAIN_HASH, cwd=workspace.folder)  # both then read from the page cache

    ours, hashing = side_by_side(
        lambda: measure(HAYWAIN, "verify", cwd=workspace.folder),
        lambda: measure(sys.executable, "-c", PLAIN_HASH, cwd=workspace.folder),
    )
    with next(workspace.output.glob("repository/**/files/*/*")).open("r+b") as file:
        file.seek(-1, os.SEEK_END)
        file.write(bytes([block[-1] ^ 1]))
    measure(HAYWAIN, "verify", cwd=workspace.folder, expect=1)  # so it does read to the last byte
    report(
        f"`verify` of {MEGABYTES:,} MB, in {objects * files} of {size:,} MB", ours, "SHA-512 of them", hashing
    )
    return ours.seconds / hashing.seconds


if __name__ == "__main__":
    ratios = []
    for shape in ((1, 1), (16, 16)):
        with scratch() as workspace:
            ratios.append(compare(workspace, *shape))
    if max(ratios) > LIMIT:
        sys.exit(f"verify took {max(ratios):.2f} times as long as hashing, and may take {LIMIT}.")
