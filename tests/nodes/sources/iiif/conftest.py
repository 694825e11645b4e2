import pytest

from tests.support.iiif import Library


@pytest.fixture
def library(serve, workspace):
    return Library(serve(), workspace)
