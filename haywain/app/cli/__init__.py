"""The `haywain` command. Each module here holds one subcommand, named `command`.

They import the rest of Haywain only when they run, so that `--help` is quick.
"""

import atexit
import gc
import io
import pkgutil
import sys
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from haywain import __version__
from haywain.errors import ConfigError, HaywainError

config_option = click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    default="sources.yaml",
    envvar="HAYWAIN_CONFIG",
    show_default=True,
    help="The file that lists the sources.",
)


def sources_argument(function: Callable[..., None]) -> Callable[..., None]:
    """SOURCES and --tag. The command gets both in `sources`, as `Workspace.select` takes them."""

    @click.argument("sources", nargs=-1)
    @click.option(
        "--tag",
        "tags",
        multiple=True,
        metavar="TAG",
        help="Only sources with this tag. Can be repeated. SOURCES can also be globs, such as 'uni-*'.",
    )
    @wraps(function)
    def with_tags(sources: tuple[str, ...], tags: tuple[str, ...], **options: Any) -> None:
        from haywain.config.selection import Tag

        function(sources=(*sources, *map(Tag, tags)), **options)

    return with_tags


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(__path__) if module.name[0] != "_")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        known = cmd_name in self.list_commands(ctx)
        return import_module(f"{__name__}.{cmd_name}").command if known else None

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # records hold every script, and not every terminal does
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except HaywainError as error:
            click.echo(error, err=True)
            sys.exit(2 if isinstance(error, ConfigError) else 1)
        except OSError as error:
            if not error.filename:
                raise
            click.echo(f"{error.filename}: {error.strerror}; check the path and its permissions.", err=True)
            sys.exit(1)
        except KeyboardInterrupt:
            sys.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="haywain")
def main() -> None:
    """Harvest metadata, and load it into files and repositories.

    \b
    Example:
      haywain init
      haywain add https://example.org/oai --name theses
      haywain run
    """


def start() -> None:
    """As a program of its own. A short command would spend a third of its time looking for cycles."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    main(prog_name="haywain")
