import sys
from pathlib import Path

import click

from haywain.app.cli import config_option


@click.command("undo")
@click.argument("source")
@config_option
@click.option(
    "--set", "number", type=click.IntRange(min=1), required=True, metavar="N", help="The ingest set."
)
@click.option("--dry-run", is_flag=True, help="List what would be undone, and do nothing.")
def command(source: str, config: Path, number: int, dry_run: bool) -> None:
    """Undo one ingest set: withdraw what it created, and restore what it changed.

    Nothing is purged. `haywain status SOURCE` lists the ingest sets, and `haywain ingest SOURCE --set N`
    sends one again.

    \b
    Example:
      haywain undo theses --set 3
    """
    from haywain.config.targets import with_targets
    from haywain.config.workspace import load_workspace
    from haywain.schedule import run_sources
    from haywain.task import Task

    workspace = load_workspace(config)
    chosen = with_targets(workspace, [workspace.select_one(source).name])
    sys.exit(run_sources(workspace, chosen, Task(mode="undo", set=number, dry_run=dry_run)))
