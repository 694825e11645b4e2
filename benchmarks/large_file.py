"""A 2 GB file into OCFL beside a plain hashed copy, and with FEDORA=1 into a real Fedora too."""

import hashlib
import os
import shutil
import sys

from benchmarks.harness import HAYWAIN, measure, report, scratch, side_by_side
from tests.support.archive import Archive
from tests.support.fedora import PASSWORD, Server
from tests.support.repositories import Fedora

SIZE, BLOCK = 2 << 30, 1 << 20

# It syncs, as an ingest does, and takes the digest that OCFL asks for.
PLAIN_COPY = """
import hashlib, os
digest = hashlib.sha512()
with open("film", "rb") as source, open("copy", "wb") as copy:
    while block := source.read(1 << 20):
        digest.update(block)
        copy.write(block)
    copy.flush()
    os.fsync(copy.fileno())
"""


def digest_of(path, algorithm):
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def main(workspace):
    film, block = workspace.folder / "film", os.urandom(BLOCK)
    with film.open("wb") as file:
        file.writelines(number.to_bytes(8) + block[8:] for number in range(SIZE // BLOCK))
    md5, sha512 = digest_of(film, "md5"), digest_of(film, "sha512")

    def ingest(settings, checksum):
        shutil.rmtree(workspace.output, ignore_errors=True)
        archive = Archive(workspace, {"main": settings})
        archive.set("a", pid="demo:1", files=[{"name": "film", "location": "film", "checksum": checksum}])
        archive.write()
        return measure(HAYWAIN, "run", cwd=workspace.folder)

    def into_ocfl(checksum):
        result = ingest({"type": "ocfl"}, checksum)
        assert digest_of(next(workspace.output.glob("repository/**/files/film/film")), "sha512") == sha512
        return result

    def plain():
        (workspace.folder / "copy").unlink(missing_ok=True)
        return measure(sys.executable, "-c", PLAIN_COPY, cwd=workspace.folder)

    unstated, stated, copy = side_by_side(lambda: into_ocfl(None), lambda: into_ocfl(f"md5:{md5}"), plain)
    report("A 2 GB file into OCFL", unstated, "a copy with SHA-512", copy)
    report("A 2 GB file into OCFL, verifying a stated MD5", stated, "a copy with SHA-512", copy)
    if os.environ.get("FEDORA"):
        os.environ["FEDORA_PASSWORD"] = PASSWORD
        with Server("fedora", workspace.folder / "fedora", java_options="") as server:
            repository = Fedora(server)
            result = ingest(repository.settings, f"md5:{md5}")
            assert (
                sha512
                in repository.call("HEAD", "/demo:1/film", headers={"Want-Digest": "sha-512"}).headers[
                    "Digest"
                ]
            )
            report("A 2 GB file into Fedora", result)


if __name__ == "__main__":
    with scratch() as workspace:
        main(workspace)
