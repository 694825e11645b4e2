import sys
from pathlib import Path

import click

from haywain.app.cli import config_option, sources_argument


@click.command("ingest")
@sources_argument
@config_option
@click.option(
    "--set",
    "number",
    type=click.IntRange(min=1),
    metavar="N",
    help="Only this ingest set: what one run queued.",
)
@click.option("--dry-run", is_flag=True, help="List what would be sent, and send nothing.")
def command(sources: tuple[str, ...], config: Path, number: int | None, dry_run: bool) -> None:
    """Send what is queued for the repositories of the named sources, or of all.

    Objects that failed are tried again. No provider is asked for anything.

    \b
    Example:
      haywain run theses --queue-only
      haywain ingest theses --set 3
    """
    from haywain.config.targets import with_targets
    from haywain.config.workspace import load_workspace
    from haywain.schedule import run_sources
    from haywain.task import Task

    workspace = load_workspace(config, needed=sources)
    chosen = with_targets(workspace, sources, of_any_kind=True)
    if number and len(chosen) > 1:
        raise click.UsageError("Each source numbers its own ingest sets, so name one source with --set.")
    sys.exit(run_sources(workspace, chosen, Task(mode="ingest", set=number, dry_run=dry_run)))
