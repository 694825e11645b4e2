from pathlib import Path

import click

from haywain.app.cli import config_option


@click.command("get")
@click.argument("source")
@click.argument("id")
@config_option
@click.option(
    "--to",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    metavar="FOLDER",
    help="A new or empty folder, which becomes the bag.",
)
@click.option("--from", "target", metavar="NAME", help="Only from this repository.")
def command(source: str, id: str, config: Path, folder: Path, target: str | None) -> None:
    """Write an object as a BagIt bag, verifying its checksums.

    ID is a record's id, a PID or a handle.

    \b
    Example:
      haywain get theses theses:17 --to bags/17
    """
    from haywain.app.preservation.get import get_object
    from haywain.config.targets import with_targets
    from haywain.config.workspace import load_workspace

    workspace = load_workspace(config, needed=[source])
    (chosen,) = with_targets(workspace, [workspace.select_one(source).name])
    for line in get_object(workspace, chosen, id, folder, target):
        click.echo(line)
