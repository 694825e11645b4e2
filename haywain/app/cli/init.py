from pathlib import Path

import click

from haywain.app.cli import config_option


@click.command("init")
@config_option
@click.option("--contact", metavar="EMAIL", help="An address at which providers can reach you.")
def command(config: Path, contact: str | None) -> None:
    """Start a workspace in this folder.

    It writes sources.yaml, a schema from which editors complete that file, and a notebook.
    Run again, it brings the schema up to date and leaves the rest alone.

    \b
    Example:
      haywain init --contact metadata@example.org
    """
    from haywain.app.onboarding.new_workspace import start_workspace

    written = start_workspace(config, contact)
    if config not in written:
        click.echo(f"{config} exists already, and is left as it is.")
    for path in written:
        click.echo(f"Wrote {path}")
    click.echo("Next: `haywain add URL --name NAME`.")
