"""Checks a request's sender and headers before its body is read."""

from hmac import compare_digest

from falcon import Request, parse_header

from haywain import plugins
from haywain.app.push.refusal import Refusal
from haywain.app.push.senders import (
    forwarding_header,
    host_asked,
    is_within,
    sender_of,
    sign_of_local_proxy,
    without_port,
)
from haywain.batch import syntax_of
from haywain.config.connection import secret
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.errors import ConfigError
from haywain.http.client import MAX_BYTES

MAX_PACKAGE_BYTES = 10_000_000_000  # a zip carries master files, and is never held in memory


class RequestGuard:
    def __init__(self, workspace: Workspace, source: Source) -> None:
        assert source.push
        self._rules = rules = source.push
        where = workspace.where(source.name, "push")
        self._allowed = workspace.senders.networks(rules.allow, where)
        self._proxies = workspace.senders.networks(workspace.senders.proxies, where)
        self._hosts = set(map(_host_name, rules.host))
        try:
            self._token = rules.token_env and secret(rules.token_env)
        except ConfigError as error:
            raise ConfigError(f"{where}, key 'token_env': {error}") from None
        # With a DTD or XSD only XML is accepted, since another media type would bypass validation.
        self._media_types = [
            media_type
            for media_type in plugins.load("pipelines", source.type).media_types
            if syntax_of(media_type) == "xml" or not (rules.dtd or rules.xsd)
        ]
        if not self._media_types:
            raise ConfigError(f"{where}: a source of this type takes no XML; take out 'dtd' and 'xsd'.")

    def admit(self, request: Request) -> tuple[str, str | None]:
        """The body's media type and charset, as the sender states them. Raises Refusal."""
        self._check_sender(request)
        for name, wanted in self._rules.headers.items():
            given = request.get_header(name)
            if not given or not (wanted == "*" or _same(given, wanted)):
                raise Refusal(400, f"The header {name} is {'wrong' if given else 'missing'}.")
        media_type, parameters = parse_header(request.content_type or "")
        self._check_format(request, media_type := media_type.lower())
        limit = MAX_BYTES if syntax_of(media_type) or media_type.startswith("text/") else MAX_PACKAGE_BYTES
        limit = round(self._rules.max_mb * 10**6) if self._rules.max_mb else limit
        if (request.content_length or 0) > limit:
            raise Refusal(413, f"The body is larger than the limit of {limit / 10**6:g} MB; split it.")
        return media_type, parameters.get("charset")

    def _check_proxy(self, request: Request) -> None:
        """A proxy must never pass for the sender, or allowing its address would allow everyone."""
        if not (header := forwarding_header(request)):
            if not self._token and (sign := sign_of_local_proxy(request, self._hosts)):
                remedy = "ask the operator to give the source a `token_env`"
                raise Refusal(503, f"The request {sign}, so a local proxy may have passed it on; {remedy}.")
            return
        if not is_within(peer := request.remote_addr, self._proxies):
            remedy = "ask the operator to list it under `proxies`"
            raise Refusal(503, f"The header {header} shows that {peer} is a proxy; {remedy}.")
        if not request.get_header("X-Forwarded-For"):
            raise Refusal(503, f"The proxy {peer} does not name the sender; have it send X-Forwarded-For.")

    def _check_sender(self, request: Request) -> None:
        self._check_proxy(request)
        if not is_within(sender := sender_of(request, self._proxies), self._allowed):
            raise Refusal(503, f"This source takes no pushes from {sender}; ask its operator to allow that.")
        if self._hosts and _host_name(host := host_asked(request, self._proxies)) not in self._hosts:
            raise Refusal(503, f"This source takes no pushes at the host '{host}'.")
        scheme, _, token = (request.auth or "").partition(" ")
        if self._token and not (scheme.lower() == "bearer" and _same(token.strip(), self._token)):
            raise Refusal(401, "The token is missing or wrong; send it as `Authorization: Bearer TOKEN`.")

    def _check_format(self, request: Request, media_type: str) -> None:
        if media_type not in self._media_types:
            raise Refusal(415, f"Content-Type must be one of: {', '.join(self._media_types)}.")
        if not any(map(request.client_accepts, ["application/json", *self._media_types])):
            raise Refusal(415, "The answer is application/json, which the Accept header rules out.")
        if request.get_header("Content-Encoding", default="identity").lower() != "identity":
            raise Refusal(415, "Send the body as it is, with no Content-Encoding.")


def _host_name(host: str) -> str:
    return without_port(host).lower().rstrip(".")


def _same(header: str, wanted: str) -> bool:
    """Compares in constant time. WSGI gives a header's bytes as Latin-1."""
    return compare_digest(header.encode("latin-1"), wanted.encode())
