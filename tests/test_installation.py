"""Haywain as users get it: by plain pip, outside the checkout."""

import subprocess
import sys

import pytest

from tests.support.workspace import PROJECT

pytestmark = pytest.mark.installation


def call(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_harvests(workspace, serve, tmp_path, origin):
    call(sys.executable, "-m", "venv", tmp_path / "venv")
    programs, package = tmp_path / "venv/bin", f"git+{PROJECT.as_uri()}"
    if origin == "wheel":
        call(programs / "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, PROJECT)
        (package,) = tmp_path.glob("haywain-*.whl")
    call(programs / "pip", "install", package)

    web = serve()
    manifest = {"id": f"{web.url}/1", "type": "Manifest", "label": {"en": ["Star atlas"]}, "items": []}
    web.routes |= {
        "/1": manifest,
        "/all": {"id": f"{web.url}/all", "type": "Collection", "items": [manifest]},
    }
    call(programs / "haywain", "init", cwd=workspace.folder)
    workspace.source(type="iiif", url=f"{web.url}/all", load=["json", "mods", "ocfl"])
    for command, counts in [("haywain run", {"new": 1}), ("bonobo run -m pipelines.iiif", {"unchanged": 1})]:
        program, *arguments = command.split()
        said = call(programs / program, *arguments, cwd=workspace.folder)
        assert "Warning" not in said and "Traceback" not in said
        assert workspace.counts() == counts
    assert list(workspace.titles().values()) == ["Star atlas"]
