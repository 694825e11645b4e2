"""Release 0.1.0, taken from the git history and run by this environment's Python.

It needs no package index, but that release's dependencies must be installed here.
"""

import os
import subprocess
import sys
import tarfile
import tomllib
from io import BytesIO

import pytest

from tests.support.workspace import PROJECT, Workspace

COMMIT, VERSION = "a64df77", "0.1.0"

_IDENTIFY = """
import haywain, importlib.metadata as metadata
(script,) = metadata.entry_points(group="console_scripts", name="haywain")
print(haywain.__version__, script.dist.version, script.value, haywain.__file__)
"""


@pytest.fixture(scope="session")
def old_release(tmp_path_factory):
    try:
        archive = subprocess.run(["git", "archive", COMMIT], cwd=PROJECT, capture_output=True, check=True)
    except (FileNotFoundError, subprocess.CalledProcessError):
        stop = pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip
        stop(f"git cannot read commit {COMMIT}; this test needs a clone with the full history")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    write_dist_info(folder)
    release = Release(folder)
    identity = release.python(Workspace(tmp_path_factory.mktemp("empty")), "-c", _IDENTIFY)
    assert identity.strip() == f"{VERSION} {VERSION} haywain.cli:main {folder / 'haywain' / '__init__.py'}"
    return release


def write_dist_info(folder):
    """Makes the project in `folder` count as installed, entry points included, once it is on PYTHONPATH."""
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    name, version = project["name"], project["version"]
    lines = []
    for group, entries in {"console_scripts": project.get("scripts", {}), **project["entry-points"]}.items():
        lines += [f"[{group}]", *(f"{key} = {value}" for key, value in entries.items())]
    (info := folder / f"{name.replace('-', '_')}-{version}.dist-info").mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    (info / "entry_points.txt").write_text("\n".join(lines))


class Release:
    def __init__(self, folder):
        self.folder = folder

    def environment(self, env=None):
        """Puts this release ahead of the installed one, and of any PYTHONPATH in `env`."""
        env = env or {}
        return env | {"PYTHONPATH": os.pathsep.join(filter(None, [str(self.folder), env.get("PYTHONPATH")]))}

    def open(self, workspace):
        """The same folder as a Workspace whose `run`, `haywain`, `call` and `start` use this release."""
        return _ReleaseWorkspace(workspace.folder, self)

    def call(self, workspace, *arguments, **options):
        """Runs this release's `haywain` command, and returns its exit code and output."""
        return self.open(workspace).call("haywain", *arguments, **options)

    def python(self, workspace, *arguments):
        """Runs a Python that imports this release, and returns its standard output."""
        command, env = [sys.executable, *map(str, arguments)], os.environ | self.environment()
        process = subprocess.run(command, cwd=workspace.folder, env=env, capture_output=True, text=True)
        assert process.returncode == 0, process.stderr
        return process.stdout


class _ReleaseWorkspace(Workspace):
    def __init__(self, folder, release):
        super().__init__(folder)
        self.release = release

    def haywain(self, *arguments):
        return self.call("haywain", *arguments)

    def start(self, program, *arguments, env=None, **options):
        if program == "haywain":  # the installed script imports a module that the release does not have
            program, arguments = sys.executable, ("-m", "haywain", *arguments)
        return super().start(program, *arguments, env=self.release.environment(env), **options)
