import sys
from pathlib import Path
from typing import Any

import click

from haywain.app.cli import config_option, sources_argument


@click.command("run")
@sources_argument
@config_option
@click.option("--full", is_flag=True, help="Ask for everything, not only for what has changed.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Stop after N records.")
@click.option("--dry-run", is_flag=True, help="List what would change, and write nothing.")
@click.option("--offline", is_flag=True, help="Map the stored source bytes again; ask no provider.")
@click.option("--queue-only", is_flag=True, help="Leave repository objects for `haywain ingest`.")
@click.option("--accept-deletions", is_flag=True, help="Carry out deletions that were held.")
@click.option("--claim-indexes", is_flag=True, help="Let a moved or restored workspace write to its indexes.")
@click.option("--watch", is_flag=True, help="Keep going, and take in local files as they arrive.")
def command(sources: tuple[str, ...], config: Path, watch: bool, **options: Any) -> None:
    """Harvest the named sources, or all of them.

    Exits with 0 if all is complete, 1 if anything is incomplete or failed, and 2 for wrong config.

    \b
    Example:
      haywain run theses --dry-run
    """
    from haywain.config.workspace import load_workspace
    from haywain.schedule import run_sources
    from haywain.task import Task

    workspace = load_workspace(config, needed=sources)
    if not (chosen := workspace.select(sources)):
        raise click.UsageError(f"{config} lists no sources yet. Add one with `haywain add URL --name NAME`.")
    if watch:
        from haywain.app.watch import watch_sources

        sys.exit(watch_sources(workspace, sources, Task(**options)))
    sys.exit(run_sources(workspace, chosen, Task(**options)))
