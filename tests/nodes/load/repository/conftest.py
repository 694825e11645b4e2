import pytest

from tests.support.archive import Archive


@pytest.fixture
def archive(workspace, repository):
    return Archive(workspace, {"main": repository.settings})
