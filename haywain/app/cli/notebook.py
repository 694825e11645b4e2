import sys
from pathlib import Path

import click

from haywain.app.cli import config_option


@click.command("notebook", context_settings={"ignore_unknown_options": True})
@config_option
@click.argument("jupyter_options", nargs=-1, type=click.UNPROCESSED)
def command(config: Path, jupyter_options: tuple[str, ...]) -> None:
    """Open notebooks/inspect.ipynb in JupyterLab.

    The first time, JupyterLab is installed into .venv-jupyter, beside the config.

    \b
    Example:
      haywain notebook --no-browser --port=8890
    """
    from haywain.app.onboarding.jupyter import open_notebook
    from haywain.config.workspace import load_workspace

    sys.exit(open_notebook(load_workspace(config).file, jupyter_options))
