import pytest

from tests.support.feeds import Site


@pytest.fixture
def site(serve, workspace):
    return Site(serve(), workspace)
