import signal

import pytest

from tests.support.push import Service


@pytest.fixture(scope="module")
def start():
    """Starts services, and ends those that are left once the module's tests are over."""
    started = []

    def start(*arguments, **options):
        started.append(Service(*arguments, **options))
        return started[-1]

    yield start
    for service in started:
        service.stop(signal.SIGKILL)
