import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import click

from haywain.app.cli import config_option, sources_argument


@click.command("check")
@sources_argument
@config_option
@click.option("--json", "as_json", is_flag=True, help="Print the findings for each source as JSON.")
def command(sources: tuple[str, ...], config: Path, as_json: bool) -> None:
    """Check the config and transforms, without the network.

    Exits with 0 if all is well, and 2 if not.

    \b
    Example:
      haywain check
    """
    import msgspec

    from haywain.app.inspection.check import check_config

    with _output_to_stderr():
        found = check_config(config, sources)
    if as_json:
        click.echo(json.dumps(msgspec.to_builtins(found), indent=2))
    else:
        lines = list(found.faults)
        for source in found.sources:
            unset = [
                f"set the environment variable {name} before you run it." for name in source.unset_variables
            ]
            lines += [f"{source.name}: {line}" for line in source.faults + unset]
        for line in lines:
            click.echo(line, err=True)
        if found.ok:
            count = len(found.sources)
            click.echo(f"{config} is in order: {count} source{'' if count == 1 else 's'} checked.")
    sys.exit(0 if found.ok else 2)


@contextmanager
def _output_to_stderr() -> Iterator[None]:
    """A transform file may print while it loads, or start a program that does."""
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)
