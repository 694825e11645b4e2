from pathlib import Path

import click

from haywain.app.cli import config_option


@click.command("report")
@config_option
@click.option("--open", "launch", is_flag=True, help="Open the index in a browser.")
def command(config: Path, launch: bool) -> None:
    """Finish the search for duplicates across sources.

    Every run writes the reports, but a large and quick one leaves part of that search for later.
    `haywain feedback` writes the reports for providers.

    \b
    Example:
      haywain report --open
    """
    from math import inf

    from haywain.app.report import write_index
    from haywain.config.workspace import load_workspace

    path = write_index(load_workspace(config), seconds=inf)
    click.echo(f"Wrote {path}")
    if launch:
        click.launch(path.as_uri())
