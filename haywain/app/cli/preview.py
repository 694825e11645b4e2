from pathlib import Path

import click

from haywain.app.cli import config_option
from haywain.errors import HaywainError


@click.command("preview")
@click.argument("source")
@config_option
@click.option("--id", metavar="ID", help="Show this record, whole; from the stored bytes if there are any.")
@click.option(
    "--limit", "-n", type=click.IntRange(1, 1000), default=3, metavar="N", help="Show N records, not 3."
)
@click.option("--offline", is_flag=True, help="Map the stored source bytes; ask no provider.")
def command(source: str, config: Path, id: str | None, limit: int, offline: bool) -> None:
    """Show a few records as source, record and MODS.

    They are mapped with the config and transforms as they are now, and nothing is stored.

    \b
    Example:
      haywain preview theses --id oai:example.org:412
    """
    from haywain.app.inspection.display import show
    from haywain.app.inspection.preview import preview
    from haywain.config.workspace import load_workspace
    from haywain.progress import printable

    workspace = load_workspace(config)
    chosen = workspace.select_one(source)
    found = preview(workspace, chosen, limit, id, offline)
    for sample in found.samples:
        show(sample, whole=bool(id))
    if found.causes:
        raise HaywainError(printable(f"{chosen.name}: {found.causes[0]}"))
    if id and not found.samples:
        raise HaywainError(f"{chosen.name} has no record '{id}'; leave out --id to see what ids look like.")
    if not found.samples:
        click.echo(f"{chosen.name} has no records to show.")
    elif found.last:
        click.echo("\nMapped from the bytes that were last harvested.")
        for entry in found.last.values():
            if entry.reason:
                click.echo(printable(f"That harvest left {entry.id} as {entry.reason}: {entry.detail}"))
    if failed := sum(sample.entry.state in ("failed", "unfetched") for sample in found.samples):
        raise HaywainError(f"{chosen.name}: {failed} of the {len(found.samples)} shown failed.")
