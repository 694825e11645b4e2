from pathlib import Path

import click

from haywain.app.cli import config_option


@click.command("show")
@click.argument("source")
@click.argument("id")
@config_option
@click.option("--json", "as_json", is_flag=True, help="For scripts.")
def command(source: str, id: str, config: Path, as_json: bool) -> None:
    """Show one record: its history, its changed fields, and in each target its PID, handle and state.

    ID is a record's id, a PID or a handle. This reads the ledger, and asks no repository.

    \b
    Example:
      haywain show theses oai:example.org:17
    """
    import msgspec

    from haywain.app.inspection.ledgers import harvested
    from haywain.app.inspection.record import lines_of, look_up
    from haywain.config.workspace import load_workspace

    workspace = load_workspace(config, [source])
    (chosen,) = harvested(workspace, [workspace.select_one(source).name])
    found = look_up(workspace, chosen, id)
    click.echo(msgspec.json.format(msgspec.json.encode(found)) if as_json else "\n".join(lines_of(found)))
