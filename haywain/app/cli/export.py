import sys
from pathlib import Path

import click

from haywain.app.cli import config_option, sources_argument


@click.command("export")
@sources_argument
@config_option
@click.option(
    "--to", "form", type=click.Choice(["csv", "parquet"], case_sensitive=False), help="By default csv."
)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="The file to write, or - for standard output; by default exports/SOURCE.csv or .parquet.",
)
@click.option(
    "--field",
    "fields",
    multiple=True,
    metavar="NAME",
    help="Only this field, in every language. Can be repeated.",
)
@click.option(
    "--common", is_flag=True, help="Write the common record, which has the same columns for any source."
)
def command(
    sources: tuple[str, ...],
    config: Path,
    form: str | None,
    output: Path | None,
    fields: tuple[str, ...],
    common: bool,
) -> None:
    """Write harvested records as CSV or Parquet.

    There is a row for each record, and a column for each field.

    \b
    Example:
      haywain export theses --to csv
    """
    from haywain.app.inspection.common_table import common_chunks
    from haywain.app.inspection.ledgers import harvested
    from haywain.app.inspection.spreadsheet import write_table
    from haywain.app.inspection.table import table_chunks
    from haywain.config.workspace import load_workspace
    from haywain.files import replacing
    from haywain.verdict import last_summary

    if not (sources or common):
        raise click.UsageError("Name the sources to export, or give --tag; '*' stands for all of them.")
    workspace = load_workspace(config)
    chosen, wanted = harvested(workspace, sources), fields or None
    for source in workspace.select(sources):
        if not (last := last_summary(workspace.output / source.name)) or last.status != "complete":
            state = "its last run was not complete" if last else "it has not run"
            click.echo(f"The table may lack records of '{source.name}', since {state}.", err=True)
    folders = [workspace.output / source.name for source in chosen]
    pieces = common_chunks(workspace, chosen, wanted) if common else table_chunks(folders, wanted)
    form = form or ("parquet" if output and output.suffix.lower() == ".parquet" else "csv")
    output = (
        output or config.parent / "exports" / f"{folders[0].name if len(folders) == 1 else 'records'}.{form}"
    )
    if str(output) == "-":
        write_table(pieces, form, sys.stdout.buffer)
        return
    output.parent.mkdir(parents=True, exist_ok=True)
    is_device = output.exists() and not output.is_file()  # such as a pipe, which must not be replaced
    with output.open("wb") if is_device else replacing(output, durable=False) as file:
        count = write_table(pieces, form, file)
    click.echo(f"Wrote {count:,} record{'' if count == 1 else 's'} to {output}")
