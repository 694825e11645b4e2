from pathlib import Path

import click

from haywain.app.cli import config_option, sources_argument


@click.command("changes")
@sources_argument
@config_option
@click.option("--since", metavar="DATE", help="From this day or time on, or for the last 12h, 7d or 4w.")
@click.option("--until", metavar="DATE", help="Up to this time, or to the end of this day.")
@click.option("--json", "as_json", is_flag=True, help="For scripts: a list, with an object for each change.")
def command(
    sources: tuple[str, ...], config: Path, since: str | None, until: str | None, as_json: bool
) -> None:
    """List the records that were new, changed or deleted, and when.

    A time without a zone is local time. `haywain show` gives a record's changed fields.

    \b
    Example:
      haywain changes theses --since 2026-03-01
    """
    import sys
    from collections import Counter

    import msgspec

    from haywain.app.inspection.history import changes_in, local_time, span_of, unknown_parts
    from haywain.app.inspection.ledgers import harvested
    from haywain.config.workspace import load_workspace
    from haywain.progress import printable

    span, workspace = span_of(since, until), load_workspace(config)
    folders = [workspace.output / source.name for source in harvested(workspace, sources)]
    unknown = unknown_parts(folders, span)  # which also finds a missing ledger before anything is printed
    if as_json:
        sys.stdout.buffer.write(b"[")
        for number, one in enumerate(changes_in(folders, span)):
            sys.stdout.buffer.write((b",\n" if number else b"\n") + msgspec.json.encode(one))
        click.echo(b"\n]")
    else:
        counts, width = Counter[str](), max((len(folder.name) for folder in folders), default=0)
        for one in changes_in(folders, span):
            counts[one.change] += 1
            print(printable(f"{local_time(one.time)}  {one.source:{width}}  {one.change:7}  {one.id}"))
        total = ", ".join(
            f"{counts[kind]:,} {kind}" for kind in ("new", "changed", "deleted") if counts[kind]
        )
        click.echo(f"{total}." if total else "No change is recorded in that time.")
    for line in unknown:
        click.echo(line, err=True)
