from pathlib import Path

import click

from haywain.app.cli import config_option


@click.command("browse")
@config_option
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8002, show_default=True, help="0 takes any free port."
)
@click.option("--open", "launch", is_flag=True, help="Open the page in a browser.")
def command(config: Path, port: int, launch: bool) -> None:
    """Search and look at the harvested records in a browser, on this machine only.

    It follows runs and edits to the config without a restart. SIGTERM or Ctrl-C stops it.

    \b
    Example:
      haywain browse --open
    """
    from haywain.app.browse.indexer import Indexer
    from haywain.app.browse.site import make_app
    from haywain.app.push.log import log, start_log
    from haywain.app.serving import Server
    from haywain.schedule import sigterm_as_ctrl_c

    start_log()
    indexer = Indexer(config)
    server = Server(make_app(indexer), "127.0.0.1", port, max_request_body_size=1)
    with sigterm_as_ctrl_c():
        indexer.start()
        log.info("Listening on %s/", server.urls[0])
        if launch:
            click.launch(server.urls[0])
        server.run()
