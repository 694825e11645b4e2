import pytest

from tests.support.repositories import fedora3_server, fedora_server, repository  # noqa: F401


@pytest.fixture
def harvest(workspace):
    """Writes the table, runs the source, and gives what the command printed."""

    def run(content, *arguments, name="t.csv", expect=0, **keys):
        workspace.write(name, content)
        workspace.source(type="table", path=name, **keys)
        return " ".join(workspace.run(*arguments, expect=expect).text.split())

    return run
