import pytest

from tests.support.archive import Archive


@pytest.fixture
def archive(workspace, repository):
    return Archive(workspace, {"main": repository.settings})


@pytest.fixture
def pid(archive, repository):
    archive.set("a", "First", files=[archive.file("scan", b"pixels")])
    archive.set("b")
    archive.run()
    return repository.records()["a"].pid
