"""The undo of a document that was only queued is in no object, and outlasts the ledger all the same."""

import pytest

from tests.nodes.sources.mets.books import book
from tests.support.repositories import Ocfl


@pytest.mark.parametrize("folder", ["in", "in/set/mets/new"])
@pytest.mark.parametrize("is_update", [False, True])
@pytest.mark.parametrize("name", ["wrong.xml", "renamed.xml"])
def test_it_stays_out_after_a_rebuild(workspace, folder, is_update, name):
    repository = Ocfl(workspace.output / "repository")
    workspace.write(f"{folder}/first.xml", book("First", objid="first"))
    workspace.source(type="mets", path="in", namespace="in").run()
    (first,) = (before := repository.records()).values()
    document = book("Wrong", (), first.pid, ("U", "meta")) if is_update else book("Wrong")
    path = workspace.write(f"{folder}/wrong.xml", document)
    workspace.run("--queue-only")
    assert "1 taken off the queue" in workspace.haywain("undo", "s", "--set", 2).text
    path.rename(path.with_name(name))
    for _ in range(2):
        (workspace.output / "s/ledger.sqlite").unlink()
        workspace.run(expect=None)
        assert repository.records() == before
        assert workspace.haywain("verify").code == 0
    workspace.write(f"{folder}/{name}", document.replace("Wrong", "Right"))
    workspace.run(expect=None)
    assert "Right" in {one.label for one in repository.records().values()}
