"""Splitting a large batch file, and ingesting large files against a plain hashed copy."""

import hashlib
import os
import shutil
import sys

from benchmarks.harness import HAYWAIN, count_lines, measure, report, scratch, side_by_side
from tests.nodes.sources.mets.making import SECTION, Space, entry, mets

DOCUMENTS = int(os.environ.get("DOCUMENTS", 50_000))
FILES, MEBIBYTES = 4, 512

# What a careful script does: hashes and writes in one pass, and waits for the disk.
COPY = """
import hashlib, os, pathlib, sys
os.mkdir("copy")
for path in pathlib.Path(sys.argv[1]).iterdir():
    digest = hashlib.new(sys.argv[2])
    with path.open("rb") as source, open(f"copy/{path.name}", "wb") as copy:
        while block := source.read(1 << 20):
            digest.update(block)
            copy.write(block)
        copy.flush()
        os.fsync(copy.fileno())
    pathlib.Path(f"copy/{path.name}.sum").write_text(digest.hexdigest())
"""


def large_batch_file():
    notes = SECTION.format("notes", "OTHER", f"<notes>{'<note>Found by the mill race.</note>' * 100}</notes>")
    with scratch() as workspace:
        space = Space(workspace)
        space.configure(load=["json"])
        with (path := space.put("work/all.xml", "")).open("w") as file:
            file.write("<batch>")
            for number in range(DOCUMENTS):
                file.write(mets(f"Sheet {number}", f"{number}.tif", before=notes))
                space.put(f"files/{number}.tif", "scan")
            file.write("</batch>")
        megabytes = path.stat().st_size // 10**6
        result = measure(HAYWAIN, "run", cwd=workspace.folder)
        assert count_lines(workspace.output / "s" / "records.jsonl") == len(space.pid_rows()) == DOCUMENTS
        assert len(os.listdir(space.root / "completed")) == 2 * DOCUMENTS  # noqa: PTH208
    report(f"A batch file of {DOCUMENTS:,} METS documents ({megabytes} MB) split, read and filed", result)


def large_files(algorithm):
    with scratch() as workspace:
        space = Space(workspace)
        space.configure(move_files=False)
        documents, digests = [], set()
        for number in range(FILES):
            content = os.urandom(1 << 20) * MEBIBYTES
            space.put(f"files/{number}.mkv", content)
            stated = {"CHECKSUMTYPE": algorithm, "CHECKSUM": hashlib.new(algorithm, content).hexdigest()}
            documents.append(mets(f"Reel {number}", entry(f"{number}.mkv", SIZE=len(content), **stated)))
            digests.add(stated["CHECKSUM"])

        def clear():
            for folder in (workspace.output, workspace.folder / "copy"):
                shutil.rmtree(folder, ignore_errors=True)

        def ours():
            clear()
            for number, document in enumerate(documents):
                space.put(f"mets/new/{number}.xml", document)
            result = measure(HAYWAIN, "run", cwd=workspace.folder)
            copies = workspace.output.glob("repository/**/*.mkv")
            assert {hashlib.new(algorithm, path.read_bytes()).hexdigest() for path in copies} == digests
            return result

        def plain():
            clear()
            result = measure(
                sys.executable, "-c", COPY, space.root / "files", algorithm, cwd=workspace.folder
            )
            assert {path.read_text() for path in workspace.folder.glob("copy/*.sum")} == digests
            return result

        mine, theirs = side_by_side(ours, plain)
    report(
        f"{FILES} files of {MEBIBYTES} MiB into OCFL, {algorithm} verified",
        mine,
        f"copy with {algorithm}",
        theirs,
    )


if __name__ == "__main__":
    large_batch_file()
    large_files("SHA512")
    large_files("MD5")  # a second hash, beside the SHA-512 that OCFL keeps
