import json
import shutil
from contextlib import closing
from copy import deepcopy
from types import SimpleNamespace

import pytest

from tests.support.web import Web
from tests.support.workspace import Workspace
from tests.upgrade import history, snapshot


@pytest.fixture(scope="module")
def before(old_release, tmp_path_factory):
    """The workspace as release 0.1.0 left it, and what that release says of it. Tests do not change it."""
    old = old_release.open(Workspace(tmp_path_factory.mktemp("before")))
    with closing(Web()) as web:
        ids = history.build(old, web)
        yield SimpleNamespace(
            **json.loads(old_release.python(old, snapshot.__file__, old.config, json.dumps(ids))),
            statuses=history.statuses(old),
            objects=history.objects(old),
            workspace=old,
            web=web,
            routes=web.routes,
        )


@pytest.fixture
def web(before):
    """The providers as the release last saw them. The server is shared, since ledgers hold its address."""
    before.web.routes = deepcopy(before.routes)
    before.web.requests.clear()
    return before.web


@pytest.fixture
def workspace(before, web, tmp_path):
    """A copy of the old workspace, with its modification times, for today's code."""
    return Workspace(shutil.copytree(before.workspace.folder, tmp_path / "workspace"))
