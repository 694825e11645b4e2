from uuid import uuid4

import pytest

from tests.support.archive import Archive


@pytest.fixture
def scan():
    """Content that no other object on a shared server has."""
    return f"scan {uuid4()}".encode()


@pytest.fixture
def archive(workspace, repository, scan):
    archive = Archive(workspace, {"main": repository.settings})
    archive.set(
        "a", "Diary", files=[archive.file("scan", scan, role="master", page=1)], collections=["Books"]
    )
    archive.set("b", "Letter")
    archive.run()
    return archive


@pytest.fixture
def pid(archive, repository):
    return repository.records()["a"].pid
