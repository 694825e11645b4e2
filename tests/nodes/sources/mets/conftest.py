import pytest

from tests.nodes.sources.mets.making import Space


@pytest.fixture
def space(workspace):
    """The batch set codu/frid as the source "s", loaded into the embedded repository."""
    return Space(workspace)
