import signal
import sys
from pathlib import Path

import click

from haywain.app.cli import config_option


@click.command("serve")
@config_option
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free port."
)
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="The address to listen on; '*' for all of them."
)
def command(config: Path, port: int, host: str) -> None:
    """Accept records by POST or PUT at /SOURCE, for each source that has `push:`.

    SIGTERM or Ctrl-C stops it, once the pushes under way are answered and the exports have caught up.

    \b
    Example:
      haywain serve --port 8000
    """
    from haywain.app.push.log import log, start_log
    from haywain.app.push.server import serve
    from haywain.app.push.service import open_service
    from haywain.config.workspace import load_workspace

    signals: list[int] = []

    def stop(number: int, _: object) -> None:
        signals.append(number)
        signal.signal(number, signal.SIG_DFL)  # a second signal ends it at once, which is also safe

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    sys.setswitchinterval(0.0002)  # or a push waits 5 ms for a busy export's GIL after each SQL statement
    start_log()
    with open_service(load_workspace(config)) as service:
        serve(service, host, port, stopping=lambda: bool(signals))
        log.info("Stopping, once exports and targets have caught up")
    if signal.SIGINT in signals:
        raise KeyboardInterrupt
