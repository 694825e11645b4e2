from pathlib import Path

import click

from haywain.app.cli import config_option, sources_argument


@click.command("status")
@sources_argument
@config_option
@click.option("--json", "as_json", is_flag=True, help="For scripts: a list, with an object for each source.")
def command(sources: tuple[str, ...], config: Path, as_json: bool) -> None:
    """Show each source's last run, verdict, counts and queue; for named sources, their ingest sets too.

    \b
    Example:
      haywain status --json
    """
    import msgspec

    from haywain.app.inspection.status import status_lines, status_of
    from haywain.config.workspace import load_workspace

    workspace = load_workspace(config)
    statuses = [status_of(workspace, source) for source in workspace.select(sources)]
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(statuses)))
    else:
        click.echo(
            "\n".join(status_lines(statuses, with_sets=bool(sources) or len(statuses) == 1))
            or "No sources yet; add one with `haywain add URL`."
        )
