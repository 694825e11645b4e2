import sys
from pathlib import Path

import click

from haywain.app.cli import config_option


@click.command("restore")
@click.argument("source")
@click.argument("ids", nargs=-1)
@config_option
@click.option("--conflicts", is_flag=True, help="In place of IDs: every object that is in conflict.")
def command(source: str, ids: tuple[str, ...], config: Path, conflicts: bool) -> None:
    """Make records active, as Haywain has them.

    This ends a withdrawal, or else an undo. It overwrites what others have changed in the
    repository once that has been reported as a conflict.
    Each ID is a record's id, a PID or a handle.

    \b
    Example:
      haywain restore theses theses:17
    """
    from haywain.config.workspace import load_workspace
    from haywain.schedule import run_sources
    from haywain.task import Task

    if bool(ids) == conflicts:
        raise click.UsageError("Name the records to restore, or else give --conflicts.")
    workspace = load_workspace(config)
    sys.exit(run_sources(workspace, [workspace.select_one(source)], Task(mode="restore", ids=ids)))
