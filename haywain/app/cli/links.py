import sys
from pathlib import Path

import click

from haywain.app.cli import config_option, sources_argument


@click.command("links")
@sources_argument
@config_option
@click.option("--sample", type=click.IntRange(min=1), metavar="N", help="Only N records of each source.")
@click.option(
    "--max-age",
    type=click.FloatRange(min=0),
    default=30,
    show_default=True,
    metavar="DAYS",
    help="How long a link that worked is trusted; 0 asks about all of them again.",
)
def command(sources: tuple[str, ...], config: Path, sample: int | None, max_age: float) -> None:
    """Check the landing pages and thumbnails of harvested records.

    Those that fail are in output/SOURCE/links.jsonl, and the exit code is then 1. A check that was
    interrupted goes on from where it was.

    \b
    Example:
      haywain links theses --sample 200
    """
    from haywain.app.inspection.ledgers import chosen_sources
    from haywain.app.links.check import LinkCheck
    from haywain.config.workspace import load_workspace

    workspace = load_workspace(config, needed=sources)
    if not (chosen := chosen_sources(workspace, sources)):
        raise click.UsageError("No source has been harvested yet; run `haywain run` first.")
    sys.exit(LinkCheck(workspace, sample, max_age).run(chosen))
