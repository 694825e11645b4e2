"""JupyterLab cannot share Bonobo's environment, so it gets its own. The kernel runs in ours."""

import json
import os
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from haywain.app.onboarding.new_workspace import create_notebook, notebook_path
from haywain.errors import HaywainError

ENVIRONMENT = ".venv-jupyter"
REQUIREMENTS = [
    "jupyterlab>=4,<5",
    "ipykernel<6.30",
]  # later kernels need a newer `packaging` than Bonobo allows

# JupyterLab's packages come after ours, so they supply ipykernel and nothing is installed beside Bonobo.
_KERNEL = "import sys; sys.path.append({!r}); from ipykernel.kernelapp import launch_new_instance as go; go()"


def open_notebook(config: Path, arguments: Sequence[str]) -> int:
    config = config.absolute()
    create_notebook(config)
    python = _install(config.with_name(ENVIRONMENT))
    with TemporaryDirectory(prefix="haywain-") as folder:
        write_kernel(Path(folder), config)
        paths = os.pathsep.join(filter(None, [folder, os.environ.get("JUPYTER_PATH")]))
        command = [python, "-m", "jupyterlab", f"--notebook-dir={config.parent}", *arguments]
        with subprocess.Popen(
            [*command, str(notebook_path(config))], env=os.environ | {"JUPYTER_PATH": paths}
        ) as lab:
            while lab.returncode is None:
                with suppress(KeyboardInterrupt):  # JupyterLab gets it too, and asks whether to stop
                    lab.wait()
    return lab.returncode


def write_kernel(folder: Path, config: Path) -> None:
    """The kernel is named python3, so that it replaces JupyterLab's default one."""
    packages = _folder(config.with_name(ENVIRONMENT), "purelib")
    kernel = {
        "argv": [sys.executable, "-c", _KERNEL.format(str(packages)), "-f", "{connection_file}"],
        "display_name": "Haywain",
        "language": "python",
        "env": {"HAYWAIN_CONFIG": str(config)},
    }
    (folder / "kernels" / "python3").mkdir(parents=True)
    (folder / "kernels" / "python3" / "kernel.json").write_text(json.dumps(kernel))


def _install(environment: Path) -> str:
    """Returns JupyterLab's Python."""
    python, done = (
        str(_folder(environment, "scripts") / "python"),
        _folder(environment, "purelib") / ".installed",
    )
    if not done.exists():
        print(f"Installing JupyterLab into {environment}; this is done once.", flush=True)
        _call(sys.executable, "-m", "venv", "--clear", str(environment))
        _call(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *REQUIREMENTS)
        done.touch()
    return python


def _folder(environment: Path, kind: str) -> Path:
    return Path(sysconfig.get_path(kind, "venv", vars={"base": str(environment)}))


def _call(*command: str) -> None:
    if subprocess.run(command, check=False).returncode:
        raise HaywainError(f"`{' '.join(command)}` failed; fix the error above, and run again.")
