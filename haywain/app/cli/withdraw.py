import sys
from pathlib import Path

import click

from haywain.app.cli import config_option


@click.command("withdraw")
@click.argument("source")
@click.argument("ids", nargs=-1, required=True)
@config_option
def command(source: str, ids: tuple[str, ...], config: Path) -> None:
    """Take records out of every export and target, until they are restored.

    Each ID is a record's id, a PID or a handle. Nothing is purged.

    \b
    Example:
      haywain withdraw theses oai:example.org:17
    """
    from haywain.config.workspace import load_workspace
    from haywain.schedule import run_sources
    from haywain.task import Task

    workspace = load_workspace(config)
    sys.exit(run_sources(workspace, [workspace.select_one(source)], Task(mode="withdraw", ids=ids)))
