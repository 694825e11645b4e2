from pathlib import Path

import click

from haywain.app.cli import config_option, sources_argument


@click.command("feedback")
@sources_argument
@config_option
@click.option(
    "--provider", "providers", multiple=True, metavar="NAME", help="Only this one. Can be repeated."
)
def command(sources: tuple[str, ...], config: Path, providers: tuple[str, ...]) -> None:
    """Write a report for each provider, to send as it is.

    The page has their records' gaps, broken links and repairs, with examples and what they can do.
    Sources with the same `provider` share one. Run `haywain links` first, to have links in it.

    \b
    Example:
      haywain feedback --provider "Example Library"
    """
    from haywain.app.feedback.providers import write_pages
    from haywain.config.workspace import load_workspace

    for path in write_pages(load_workspace(config), sources, providers):
        click.echo(f"Wrote {path}")
