"""Waitress, extended to skip the bodies of refused requests and to finish its responses before it stops."""

import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.task import ErrorTask, WSGITask

from haywain.app.push.log import log
from haywain.app.push.service import PushService
from haywain.app.serving import Server

THREADS = 32
ALWAYS_READ = 65_536  # bytes; reading so few costs less than a new connection
GRACE_PERIOD = 10  # seconds for a sender to finish, once it is refused or we are stopping


def serve(service: PushService, host: str, port: int, stopping: Callable[[], bool]) -> None:
    """Returns when `stopping` says so and every push that has arrived is answered."""
    server = Server(
        service.app,
        host,
        port,
        threads=THREADS,
        connection_limit=500,
        recv_bytes=ALWAYS_READ,
        max_request_body_size=sys.maxsize,  # each source's guard has its own limit
        clear_untrusted_proxy_headers=False,  # waitress could trust only one proxy; see `senders`
    )
    sockets, listeners = server.sockets, server.listeners
    for listener, url in zip(listeners, server.urls, strict=True):
        listener.channel_class, listener.wants_body = _Channel, service.wants_body
        log.info("Listening on %s for %s", url, ", ".join(f"/{path}" for path in service.endpoints.sources()))
    while not stopping():
        wasyncore.poll2(0.1, sockets)
    for listener in listeners:
        wasyncore.dispatcher.close(listener)  # its own `close` would end the trigger that answers need
    deadline = time.monotonic() + GRACE_PERIOD
    while channels := [one for one in sockets.values() if isinstance(one, _Channel)]:
        for channel in channels:
            is_sending = (channel.request or channel.total_outbufs_len) and time.monotonic() < deadline
            if not (channel.requests or is_sending):
                channel.handle_close()
        wasyncore.poll2(0.01, sockets)


class _Parser(HTTPRequestParser):
    """Asks the guard first. By default, waitress spools each body to disk before the app is called."""

    channel: "_Channel"
    headers: dict[str, str]
    admitted = ALWAYS_READ

    def received(self, data: bytes) -> int:
        used = super().received(data)
        size = max(self.content_length, self.body_bytes_received)
        if self.completed or size <= self.admitted:
            return used
        self.headers["CONTENT_LENGTH"] = str(size)  # of a chunked body, its size so far
        task = WSGITask(self.channel, self)  # type: ignore[arg-type]
        if self.channel.server.wants_body(task.get_environment()):
            self.admitted = size
            return used
        # The request goes on without its body, to be refused like any other.
        self.completed, self.expect_continue, self.channel.lingers = True, False, True
        self.headers["CONNECTION"] = "close"
        return len(data)


class _NotHttp(ErrorTask):
    request: Any

    def execute(self) -> None:
        error = self.request.error
        log.info("%s - - %d 0ms %s", self.channel.addr[0], error.code, error.reason)
        super().execute()


class _Channel(HTTPChannel):
    server: Any
    _map: Any
    error_task_class = _NotHttp
    lingers = False

    def parser_class(self, adjustments: Any) -> _Parser:  # type: ignore[override]
        parser = _Parser(adjustments)
        parser.channel = self
        return parser

    def handle_close(self) -> None:
        if self.lingers and self.socket:
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_WR)
                _Lingering(self.socket.dup(), self._map)
        super().handle_close()


class _Lingering(wasyncore.dispatcher):
    """Discards the rest of a refused body. After a close the sender would get a TCP reset, not our answer."""

    def __init__(self, connection: socket.socket, sockets: Any) -> None:
        super().__init__(connection, sockets)
        self._deadline = time.monotonic() + GRACE_PERIOD

    def writable(self) -> bool:
        return time.monotonic() > self._deadline

    def handle_read(self) -> None:
        self.recv(1 << 20)

    def handle_close(self) -> None:
        self.close()

    handle_write = handle_close
