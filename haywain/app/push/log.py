"""The service's log, on standard error."""

import logging
import time

LONGEST = 2000  # characters

log = logging.getLogger("haywain.app.push")


class _OneLine(logging.Formatter):
    """Senders choose part of each message, and must not be able to forge a line or control a terminal."""

    def format(self, record: logging.LogRecord) -> str:
        message = record.getMessage()[:LONGEST]
        if not message.isprintable():
            message = "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in message)
        return f"{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime(record.created))} {message}"


def start_log() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine())
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    logging.getLogger("waitress.queue").disabled = True  # it would add a line for each request that waits
