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
def command(
    sources: tuple[str, ...], config: Path, form: str | None, output: Path | None, fields: tuple[str, ...]
) -> None:
    """Write harvested records as CSV or Parquet.

    There is a row for each record, and a column for each field.

    \b
    Example:
      haywain export theses --to csv
    """
    from haywain.app.inspection.spreadsheet import write_table
    from haywain.config.workspace import load_workspace
    from haywain.files import replacing

    if not sources:
        raise click.UsageError("Name the sources to export, or give --tag; '*' stands for all of them.")
    workspace = load_workspace(config)
    folders = [workspace.output / source.name for source in workspace.select(sources)]
    form = form or ("parquet" if output and output.suffix.lower() == ".parquet" else "csv")
    output = (
        output or config.parent / "exports" / f"{folders[0].name if len(folders) == 1 else 'records'}.{form}"
    )
    if str(output) == "-":
        write_table(folders, form, sys.stdout.buffer, fields or None)
        return
    output.parent.mkdir(parents=True, exist_ok=True)
    is_device = output.exists() and not output.is_file()  # such as a pipe, which must not be replaced
    with output.open("wb") if is_device else replacing(output, durable=False) as file:
        count = write_table(folders, form, file, fields or None)
    click.echo(f"Wrote {count:,} record{'' if count == 1 else 's'} to {output}")
