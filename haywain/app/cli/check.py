import sys
from pathlib import Path

import click

from haywain.app.cli import config_option


@click.command("check")
@click.argument("sources", nargs=-1)
@config_option
def command(sources: tuple[str, ...], config: Path) -> None:
    """Check the config and transforms, without the network.

    Exits with 0 if all is well, and 2 if not.

    \b
    Example:
      haywain check
    """
    from haywain.app.inspection.check import faults, unset_variables
    from haywain.config.workspace import load_workspace

    workspace = load_workspace(config)
    chosen, faulty = workspace.select(sources), False
    for source in chosen:
        for fault in faults(workspace, source):
            click.echo(f"{source.name}: {fault}", err=True)
            faulty = True
        for variable in unset_variables(workspace, source):
            click.echo(f"{source.name}: set the environment variable {variable} before you run it.", err=True)
    if faulty:
        sys.exit(2)
    click.echo(f"{config} is in order: {len(chosen)} source{'' if len(chosen) == 1 else 's'} checked.")
