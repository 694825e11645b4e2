from pathlib import Path

import click

from haywain.app.cli import config_option


@click.command("rename")
@click.argument("old")
@click.argument("new")
@config_option
def command(old: str, new: str, config: Path) -> None:
    """Rename a source, in sources.yaml and in output/. It keeps its records, objects and PIDs.

    \b
    Example:
      haywain rename theses dissertations
    """
    from haywain.app.renaming import rename_source

    rename_source(config, old, new)
    click.echo(f"'{old}' is now '{new}'. Its exports take the new name at the next run.")
