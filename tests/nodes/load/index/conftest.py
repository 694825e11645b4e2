import pytest

from tests.support.archive import Archive
from tests.support.indexes import index, new_index, opensearch_server, solr_server  # noqa: F401


@pytest.fixture
def archive(workspace, index):  # noqa: F811
    """Three records, not yet harvested."""
    archive = Archive(workspace, {"search": index.settings})
    for id in "abc":
        archive.set(id, id.upper())
    return archive
