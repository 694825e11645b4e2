from contextlib import suppress
from pathlib import Path

import click

from haywain.app.cli import config_option


@click.command("publish")
@config_option
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8001, show_default=True, help="0 takes any free port."
)
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="The address to listen on; '*' for all of them."
)
def command(config: Path, port: int, host: str) -> None:
    """Be an OAI-PMH provider at /oai, for the sources with `publish: true`.

    It serves what `haywain run` has stored, and follows runs and edits to the config without a restart.
    SIGTERM or Ctrl-C stops it.

    \b
    Example:
      haywain publish --port 8001
    """
    from haywain.app.publish.catalog import Catalog
    from haywain.app.publish.server import serve
    from haywain.app.push.log import start_log
    from haywain.errors import Incomplete
    from haywain.schedule import sigterm_as_ctrl_c

    start_log()
    catalog = Catalog(config)
    with suppress(Incomplete):  # it answers 503 until that ledger is whole again
        catalog.read()
    with sigterm_as_ctrl_c():
        serve(catalog, host, port)
