"""A real HTTP server on loopback, which answers as a test tells it to."""

import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import orjson

MAINTENANCE = "<!DOCTYPE html><html><body><h1>Down for maintenance</h1><p>Back soon.</body></html>"


@dataclass
class Request:
    target: str
    path: str
    query: dict
    headers: Message
    time: float
    method: str = "GET"


@dataclass
class Reply:
    body: object = b""  # bytes, text, or anything else as JSON
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut_at: int | None = None  # closes the connection after so many bytes of the body
    trickle: float = 0  # seconds between bytes
    silent: bool = False  # never answers


class Web:
    """`routes` maps a path (or "*") to a body, a Reply, or a function from the Request to either."""

    def __init__(self, routes=None, address="127.0.0.1", latency=0.0, tls=None):
        self.routes, self.latency = dict(routes or {}), latency
        self.requests = []
        self.connections = self.most_at_once = self._at_once = 0
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._server = _Server((address, 0), _Handler)
        self._server.web = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://{address}:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            if self.latency:
                time.sleep(self.latency)
            reply = self.routes.get(request.path, self.routes.get("*", Reply("Not here", 404)))
            reply = reply(request) if callable(reply) else reply
            return reply if isinstance(reply, Reply) else Reply(reply)
        finally:
            with self._lock:
                self._at_once -= 1


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def server_bind(self):
        self.socket.bind(self.server_address)  # without the look-up of our own name
        self.server_port = self.socket.getsockname()[1]

    def handle_error(self, request, client_address):
        with suppress(OSError):  # clients are killed on purpose
            raise


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def setup(self):
        super().setup()
        self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.server.web.connections += 1

    def do_GET(self):
        web, parts = self.server.web, urlsplit(self.path)
        query = dict(parse_qsl(parts.query))
        reply = web.answer(
            Request(self.path, parts.path, query, self.headers, time.monotonic(), self.command)
        )
        self.close_connection |= reply.silent or reply.cut_at is not None
        if reply.silent:
            web._closing.wait()
            return
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        body = body if isinstance(body, bytes) else orjson.dumps(body)
        self.send_response_only(reply.status)
        usual = {"Content-Length": len(body), "Date": self.date_time_string()}
        for name, value in (usual | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "HEAD":
            return
        if not reply.trickle:
            self.wfile.write(body[: reply.cut_at])
            return
        for byte in body:
            self.wfile.write(bytes([byte]))
            if web._closing.wait(reply.trickle):
                return

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass
