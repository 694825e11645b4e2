"""HTTP to a server of our own, with its login. Redirects are not followed, so the login stays there."""

import re
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from http.cookies import SimpleCookie
from pathlib import Path
from tempfile import NamedTemporaryFile

import urllib3
from msgspec.structs import replace

from haywain.config.connection import secret
from haywain.config.repository import Repository, ServerSettings
from haywain.config.workspace import Workspace
from haywain.decoding import decode
from haywain.errors import Incomplete, RecordError
from nodes.load.repository.model import Busy, Target
from nodes.load.repository.stream import BLOCK, Stream

Response = urllib3.BaseHTTPResponse

# Fedora gives 409 for lasting faults too; only the text tells these from those.
_TRANSIENT = re.compile(r"(?is)another transaction|transaction.*(expired|not found|rolled back)|locked|^$")
_MARKUP = re.compile(r"<(style|title)>.*?</\1>|<[^>]*>", re.S)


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
        self._pool = urllib3.PoolManager(
            maxsize=2 * connections,
            retries=False,
            timeout=urllib3.Timeout(connect=min(server.timeout, 10), read=server.timeout),
            ca_certs=str(workspace.path(server.ca_bundle)) if server.ca_bundle else None,
        )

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
            response = self._pool.request(
                method, url, body=body, headers=self._headers | (headers or {}), preload_content=preload
            )
            if not 200 <= response.status < 300 and response.status not in also:
                raise self._explain(method, url, response)
        # Without its session cookie, a servlet container starts and keeps a session for each request.
        for cookie in response.headers.getlist("Set-Cookie"):
            if cookie.startswith("JSESSIONID="):
                self._headers["Cookie"] = f"JSESSIONID={SimpleCookie(cookie)['JSESSIONID'].coded_value}"
        return response

    @contextmanager
    def reaching(self) -> Iterator[None]:
        try:
            yield
        except urllib3.exceptions.SSLError as error:
            detail = f"{self.url} has no TLS that we trust ({error}); see `ca_bundle`."
            raise Busy("UNREACHABLE", detail) from None
        except urllib3.exceptions.HTTPError as error:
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


class ServerTarget(Target):
    needs_url = True

    def __init__(self, repository: Repository, workspace: Workspace, scratch: Path) -> None:
        super().__init__(repository, workspace, scratch)
        self.client = ServerClient(repository, workspace, repository.connections)

    @contextmanager
    def downloaded(self, stream: Stream, url: str) -> Iterator[Stream]:
        """The stream, with what is at this URL as its content."""
        with NamedTemporaryFile(dir=self.scratch, suffix=".part") as file:
            response = self.client.request("GET", url, preload=False)
            with self.client.reaching():
                file.writelines(response.stream(BLOCK))
            file.flush()
            yield replace(stream, path=file.name, size=file.tell(), stored=None)
