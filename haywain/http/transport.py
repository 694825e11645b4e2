"""Connections with a deadline on the whole response, which requests alone does not offer."""

import http.client
import io
import logging
import re
import socket
import ssl
import threading
import time
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from requests.structures import CaseInsensitiveDict
from requests.utils import DEFAULT_ACCEPT_ENCODING
from urllib3 import HTTPConnectionPool, HTTPSConnectionPool, PoolManager
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.util.ssl_match_hostname import CertificateError

from haywain.errors import Cancelled, Refused
from haywain.http.addresses import is_public

logging.getLogger("urllib3").propagate = False  # its lines hold whole URLs, with any key in them

SLOWEST_RATE = 50_000  # bytes a second; the deadline moves by one second for so many bytes received
_BARE_PERCENT = re.compile("%(?![0-9A-Fa-f]{2})")


@dataclass
class RequestLimits:
    """The limits on the request that this thread is making."""

    deadline: float
    cancelled: threading.Event
    public_only: bool


request_limits: ContextVar[RequestLimits] = ContextVar("request_limits")


class _DeadlineReader(io.RawIOBase):
    def __init__(self, sock: socket.socket) -> None:
        self._socket = sock
        self._hold = sock.makefile("rb", 0)  # keeps the socket open until the response is read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        current = request_limits.get()
        if self._socket.gettimeout() != 0.25:
            self._socket.settimeout(0.25)
        while time.monotonic() < current.deadline:
            if current.cancelled.is_set():
                raise Cancelled
            try:
                size = self._socket.recv_into(buffer)
            except TimeoutError:
                continue
            current.deadline += size / SLOWEST_RATE
            return size
        raise TimeoutError

    def close(self) -> None:
        self._hold.close()
        super().close()


class _Response(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *arguments: Any, **keywords: Any) -> None:
        super().__init__(sock, *arguments, **keywords)
        self.fp.close()
        self.fp = io.BufferedReader(_DeadlineReader(sock), 1 << 16)


class _HttpConnection(HTTPConnection):
    response_class = _Response

    def _new_conn(self) -> socket.socket:
        sock = super()._new_conn()
        # A name can resolve to another address now than when it was checked.
        if request_limits.get().public_only and not is_public(sock.getpeername()[0]):
            sock.close()
            raise Refused("has moved to a private address, so it is not followed")
        return sock


class _HttpsConnection(_HttpConnection, HTTPSConnection):
    pass


class _HttpPool(HTTPConnectionPool):
    ConnectionCls = _HttpConnection


class _HttpsPool(HTTPSConnectionPool):
    ConnectionCls = _HttpsConnection


class Adapter(HTTPAdapter):
    """The connection pool that all sources share."""

    def __init__(self) -> None:
        super().__init__(pool_connections=100, pool_maxsize=64)
        self._with_deadlines(self.poolmanager)

    def proxy_manager_for(self, proxy: str, **keywords: Any) -> PoolManager:
        return self._with_deadlines(super().proxy_manager_for(proxy, **keywords))

    @staticmethod
    def _with_deadlines(manager: PoolManager) -> PoolManager:
        manager.pool_classes_by_scheme = {"http": _HttpPool, "https": _HttpsPool}
        return manager


class Session(requests.Session):
    """Follows no redirects and reads no .netrc: the client decides about each hop."""

    def __init__(self, adapter: Adapter) -> None:
        super().__init__()
        self.trust_env = False
        self.mount("http://", adapter)
        self.mount("https://", adapter)

    def prepare(self, method: str, url: str, accept: str) -> requests.PreparedRequest:
        """For a request without a body. `prepare_request` would add a third to the cost of each."""
        request = requests.PreparedRequest()
        request.method = method
        request.headers = CaseInsensitiveDict({"Accept": accept, "Accept-Encoding": DEFAULT_ACCEPT_ENCODING})
        # Beside a bare %, requests would escape the valid escapes too, and so ask for another address.
        request.prepare_url(_BARE_PERCENT.sub("%25", url), None)
        if "@" in url:
            request.prepare_auth(None, url)
        if self.cookies:
            request.prepare_cookies(self.cookies.copy())
        return request

    def get_redirect_target(self, resp: requests.Response) -> None:
        return None


def is_certificate_fault(error: BaseException | None) -> bool:
    """Requests raises one SSLError for these and for a handshake that was cut, which is worth a retry."""
    while error:
        is_about_our_bundle = isinstance(error, ssl.SSLError) and getattr(error, "library", "") == "X509"
        if is_about_our_bundle or isinstance(error, ssl.SSLCertVerificationError | CertificateError):
            return True
        error = error.__cause__ or error.__context__
    return False
