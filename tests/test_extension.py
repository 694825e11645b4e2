"""examples/extension is installed as any outside package would be, and used through the command line."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.workspace import PROJECT

EXAMPLE = PROJECT / "examples" / "extension"
FILES = [EXAMPLE / "pyproject.toml", EXAMPLE / "haywain_letters.py"]
GUIDE = (PROJECT / "docs" / "extending.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", GUIDE, re.M | re.S)


@pytest.fixture
def installed(tmp_path):
    """The environment in which it is installed. Ours stays as it is."""
    package = shutil.copytree(EXAMPLE, tmp_path / "package")  # since building leaves files behind
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--use-pep517", "--disable-pip-version-check"]
    subprocess.run([*pip, "--target", tmp_path / "site", package], check=True)
    return {"PYTHONPATH": str(tmp_path / "site")}


@pytest.mark.installation
def test_an_outside_package_adds_a_source_type_and_a_target(workspace, installed):
    def run(expect=0):
        result = workspace.call("haywain", "run", env=installed)
        assert result.code == expect, result.text
        held = [json.loads(file.read_bytes()) for file in workspace.folder.glob("shelf/*/object.json")]
        return sorted((one["record"], one["label"], one["state"]) for one in held)

    workspace.write("sources.yaml", blocks("yaml")[0])
    assert "unknown type 'letters'" in workspace.run(expect=2).text

    workspace.write(
        "letters/1821/fisher.txt", "\ufeffTo John Fisher\r\n\r\nI have done a good deal of skying."
    )
    leslie = workspace.write("letters/leslie.txt", "To C. R. Leslie\nThe picture is framed.")
    maria = workspace.write("letters/maria.txt", "To Maria\nIt rains.")
    assert run() == [
        ("1821/fisher.txt", "To John Fisher", "active"),
        ("leslie.txt", "To C. R. Leslie", "active"),
        ("maria.txt", "To Maria", "active"),
    ]
    assert workspace.records("constable")["maria.txt"]["fields"] == {"description": ["It rains."]}

    maria.write_text("To Maria Bicknell\nIt has cleared.")
    leslie.unlink()
    workspace.write("letters/scan.txt", b"\xff\xd8")
    assert run(expect=1) == [
        ("1821/fisher.txt", "To John Fisher", "active"),
        ("leslie.txt", "To C. R. Leslie", "withdrawn"),
        ("maria.txt", "To Maria Bicknell", "active"),
    ]
    assert workspace.counts("constable") == {"unchanged": 1, "changed": 1, "deleted": 1, "failed": 1}
    assert sum("It has cleared." in file.read_text() for file in workspace.folder.glob("shelf/*/MODS")) == 1

    workspace.source(type="letters", url="http://127.0.0.1/letters")
    assert workspace.call("haywain", "run", env=installed).code == 2


def test_the_guide_shows_the_whole_example_in_under_60_lines():
    assert sorted(file for file in EXAMPLE.iterdir() if file.is_file()) == sorted(FILES)
    assert [blocks("toml")[0], blocks("python")[0]] == [file.read_text() for file in FILES]
    assert sum(len(file.read_text().splitlines()) for file in FILES) < 60
