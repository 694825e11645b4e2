"""HTTP to a server of our own, with its login. Redirects are not followed, so the login stays there."""

import re
import ssl
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from http.cookies import SimpleCookie
from pathlib import Path
from typing import Any

import urllib3

from haywain.config.connection import secret
from haywain.config.repository import Repository, ServerSettings
from haywain.config.workspace import Workspace
from haywain.decoding import decode
from haywain.errors import Incomplete, RecordError
from haywain.http.transport import is_certificate_fault
from nodes.load.repository.fixity import AuditedTarget
from nodes.load.repository.model import Busy
from nodes.load.repository.stream import BLOCK

Response = urllib3.BaseHTTPResponse

# Fedora gives 409 for lasting faults too; only the text tells these from those. A commit fails, for one, when
# the first objects of an empty Fedora 6.1 race to fill its index.
_TRANSIENT = re.compile(
    r"(?is)another transaction|transaction.*(expired|not found|rolled back)|failed to commit|locked|^$"
)
_MARKUP = re.compile(r"<(style|title)>.*?</\1>|<[^>]*>", re.S)
_CERTIFICATE = re.compile(f"{ssl.PEM_HEADER}.*?{ssl.PEM_FOOTER}", re.S)


class ServerClient:
    def __init__(
        self, server: ServerSettings, workspace: Workspace, connections: int, user: str = ""
    ) -> None:
        self.server = server
        self.url = server.url or ""
        self._headers = {"Accept": "*/*", "User-Agent": "haywain"}
        if server.username:
            login = f"{user or server.username}:{secret(server.password_env or '')}"
            self._headers |= urllib3.make_headers(basic_auth=login.encode().decode("latin-1"))
        self._connections = connections
        self._bundle = workspace.path(server.ca_bundle) if server.ca_bundle else None
        self._pool: urllib3.PoolManager | None = None

    def _connect(self) -> urllib3.PoolManager:
        """A server whose own certificate is in `ca_bundle` is pinned to it, whatever host that names."""
        if self._pool:
            return self._pool
        timeout = urllib3.Timeout(connect=min(self.server.timeout, 10), read=self.server.timeout)
        trust: dict[str, Any] = {"ca_certs": self._bundle and str(self._bundle)}
        address = urllib3.util.parse_url(self.url)
        if self._bundle and address.scheme == "https":
            trusted = _certificates(self._bundle)
            try:
                place = (address.host or "").strip("[]"), address.port or 443
                shown = ssl.get_server_certificate(place, timeout=min(self.server.timeout, 10))
            except OSError as error:
                raise urllib3.exceptions.ProtocolError(error) from error
            if (certificate := ssl.PEM_cert_to_DER_cert(shown)) in trusted:
                trust = {"cert_reqs": "CERT_NONE", "assert_fingerprint": sha256(certificate).hexdigest()}
        self._pool = urllib3.PoolManager(
            maxsize=2 * self._connections, retries=False, timeout=timeout, **trust
        )
        return self._pool

    def request(
        self,
        method: str,
        url: str,
        headers: dict[str, str] | None = None,
        body: bytes | Iterable[bytes] | None = None,
        *,
        also: Container[int] = (),
        preload: bool = True,
    ) -> Response:
        """The response, if it is a success or has a status in `also`."""
        with self.reaching():
            response = self._connect().request(
                method, url, body=body, headers=self._headers | (headers or {}), preload_content=preload
            )
            if not 200 <= response.status < 300 and response.status not in also:
                raise self._explain(method, url, response)
        # Without its session cookie, a servlet container starts and keeps a session for each request.
        for cookie in response.headers.getlist("Set-Cookie"):
            if cookie.startswith("JSESSIONID="):
                self._headers["Cookie"] = f"JSESSIONID={SimpleCookie(cookie)['JSESSIONID'].coded_value}"
        return response

    def blocks(self, response: Response) -> Iterator[bytes]:
        """The body of a response that was not preloaded."""
        with response, self.reaching():
            yield from response.stream(BLOCK)

    @contextmanager
    def reaching(self) -> Iterator[None]:
        try:
            yield
        except urllib3.exceptions.HTTPError as error:
            if is_certificate_fault(error):
                remedy = "give that certificate, or the one that signed it, as `ca_bundle`"
                detail = f"{self.url} has a certificate that is not trusted ({error}); {remedy}."
                raise Busy("UNREACHABLE", detail) from None
            cause = error.__cause__ or error.args[-1]
            detail = f"{self.url} cannot be reached ({cause}); check its `url` and that it is running."
            raise Busy("UNREACHABLE", detail) from None

    def _explain(self, method: str, url: str, response: Response) -> Exception:
        status = response.status
        if status == 401:
            user, variable = self.server.username, self.server.password_env
            if user is None:
                return Incomplete(f"{self.url} asks for a login; set `username` and `password_env`.")
            return Incomplete(f"{self.url} refused the login of {user}; check the password in {variable}.")
        if location := response.get_redirect_location():
            return Incomplete(f"{self.url} redirects to {location}; correct its `url`.")
        text = " ".join(_MARKUP.sub(" ", decode(response.data[:4000], "utf-8")).split())[:300]
        detail = f"{method} {url.partition('?')[0]} was answered with {status} {text or response.reason}"
        if status == 507:
            return Incomplete(f"{detail}; make room on the server.")
        if status in (502, 503, 504):
            return Busy("UNAVAILABLE", f"{detail}; check that the server is running.")
        if status in (410, 412, 429) or status >= 500 or (status == 409 and _TRANSIENT.search(text)):
            return Busy("REPOSITORY_ERROR", f"{detail}; see the server's log, and run again.")
        return RecordError("REFUSED", f"{detail}; put that right and run again.")


def _certificates(bundle: Path) -> set[bytes]:
    with suppress(OSError, ValueError):
        if found := _CERTIFICATE.findall(bundle.read_text("latin-1")):
            return set(map(ssl.PEM_cert_to_DER_cert, found))
    raise Incomplete(f"{bundle} is not a readable PEM file of certificates; correct `ca_bundle`.")


class ServerTarget(AuditedTarget):
    needs_url = True

    def __init__(self, repository: Repository, workspace: Workspace, scratch: Path) -> None:
        super().__init__(repository, workspace, scratch)
        self.client = ServerClient(repository, workspace, repository.connections)
