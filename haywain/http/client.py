"""Fetches a document with retries and redirects, and explains a failure in one sentence."""

import os
import random
import ssl
import string
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from http.client import responses
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

import requests
import urllib3
from xxhash import xxh3_64

from haywain.backoff import backoff
from haywain.config.connection import secret
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.errors import Cancelled, ConfigError, Incomplete, Refused, Unreadable
from haywain.http.addresses import AddressPolicy, host_of
from haywain.http.copies import Copies, Stale
from haywain.http.headers import RequestHeaders
from haywain.http.hosts import ComeBackLater, Hosts
from haywain.http.response import Response, conditional_headers
from haywain.http.secrets import Secrets, with_parameters
from haywain.http.transport import RequestLimits, Session, is_certificate_fault, request_limits

MAX_BYTES = 128_000_000  # after decompression
MAX_FILE_BYTES = 200_000_000_000  # of a body that goes straight to disk
MAX_REDIRECTS = 10
STOP_RETRYING_AFTER = 8  # documents in a row that failed on one host
STOP_ASKING_AFTER = 12  # documents in a row for which it gave no answer at all

_REDIRECTS = {301, 302, 303, 307, 308}
_REMEDIES = {
    401: "check the source's login",
    403: "check the source's login, or ask the provider for access",
    404: "check the address, or tell the provider",
    407: "check the proxy's login",
    410: "check the address, or tell the provider",
}

Save = Callable[[Iterator[bytes]], None]


class FetchError(Incomplete):
    """One document could not be fetched. `response` is the last response, if there was one."""

    def __init__(self, message: str, response: Response | None, cause: Unreadable) -> None:
        super().__init__(message)
        self.response, self.cause = response, cause
        self.status = response.status if response and not isinstance(cause, Stale) else None


class _TimedOut(Unreadable):
    pass


class Client:
    """The HTTP client of one source. Threads may share it."""

    def __init__(
        self,
        workspace: Workspace,
        source: Source,
        hosts: Hosts,
        cancelled: threading.Event,
        named_hosts_only: bool = False,
        *,
        method: str = "GET",
        private_links: bool = True,
        variant: str = "",
        copies: Copies | None = None,
    ) -> None:
        """Validators hold only for requests of the same `variant`: the source's `request_digest`."""
        ca_bundle = source.ca_bundle and str(workspace.path(source.ca_bundle))
        if ca_bundle and not os.access(ca_bundle, os.R_OK):
            raise ConfigError(f"the ca_bundle {ca_bundle} cannot be read; correct the path.")
        self._source, self._hosts, self._cancelled = source, hosts, cancelled
        self._policy = AddressPolicy(
            source.addresses(), named_only=named_hosts_only, private_links=private_links
        )
        self._method, self._variant, self._copies = method, variant, copies
        self._headers = RequestHeaders(source, source.own_urls())
        self._query = {name: secret(variable) for name, variable in source.query_env.items()}
        self._query_secrets = Secrets(self._query)
        self.secrets = Secrets(self._query, self._headers.distinctive)
        self._session = Session(hosts.adapter)
        self._session.verify = ca_bundle or os.environ.get("REQUESTS_CA_BUNDLE") or True
        self._proxies = cache(self._proxies_for)
        self._failures: Counter[str] = Counter()
        self._unanswered: Counter[str] = Counter()

    def redact(self, text: str) -> str:
        return self.secrets.redact(self._headers.redact(text))

    def get(
        self,
        url: str,
        parse: Callable[[Response], Any] | None = None,
        *,
        validators: str | None = None,
        accept: str = "*/*",
        retries: int | None = None,
        save: Save | None = None,
        is_content: bool = False,
    ) -> Response:
        """Returns a 200 whose body `parse` accepts, or a 304 where `validators` are given.

        Where `parse` raises Unreadable, as for a maintenance page, the document is asked for again.
        With `save`, the body is streamed to that function, anew on each attempt, and not kept in memory.
        Secrets in it are redacted, but a file that `is_content` is never altered, and is refused instead.
        Raises FetchError for this document, and ComeBackLater for the whole host.
        """
        host = host_of(url)
        if self._unanswered[host] >= STOP_ASKING_AFTER:
            raise ComeBackLater(f"{host} has stopped answering; run again later.")
        if retries is None:
            retries = self._source.retries if self._failures[host] < STOP_RETRYING_AFTER else 0
        if save:
            save = _through(self.secrets.check_body if is_content else self.secrets.redact_body, save)
        attempt = time_outs = 0
        while True:
            response = None
            try:
                response = self._follow(url, accept, validators, save)
                response.was_retried = attempt > 0
                if self._copies:
                    self._copies.check(response)
                if not response.not_modified:
                    if response.status not in (200, 203):
                        raise Unreadable(f"answered {response.status} {responses.get(response.status, '')}")
                    response.parsed = parse(response) if parse else None
                if self._copies:
                    self._copies.add(response)
                self._failures[host] = self._unanswered[host] = 0
                return response
            except Unreadable as fault:
                time_outs += isinstance(fault, _TimedOut)
                is_permanent = isinstance(fault, Refused) or (
                    response is not None and _is_final(response.status) and not isinstance(fault, Stale)
                )
                if is_permanent or attempt >= retries or time_outs > 1:
                    if not is_permanent:
                        self._failures[host] += 1
                        self._unanswered[host] = 0 if response else self._unanswered[host] + 1
                    raise FetchError(self._explain(url, fault, response), response, fault) from None
            delay = backoff(attempt, 0.5, 30) * random.uniform(0.5, 1)
            if self._cancelled.wait(0 if response and response.retry_after else delay):
                raise Cancelled
            attempt += 1

    def _follow(self, url: str, accept: str, validators: str | None, save: Save | None) -> Response:
        for redirects in range(MAX_REDIRECTS + 1):
            try:
                # Prepared first, so that we check the URL and the host that requests will use.
                request = self._session.prepare(self._method, url, accept)
                asked = self.secrets.redact(request.url or url) + self._variant
                conditions = conditional_headers(validators, asked, is_redirected=redirects > 0)
                # A cache must ask the provider. Some servers take "no-cache" to rule out "not modified".
                request.headers.update(
                    conditions, **{"Cache-Control": "max-age=0" if conditions else "no-cache"}
                )
                response = self._exchange(request, save)
                response.is_conditional = bool(conditions)
                if response.contradicts(conditions):
                    return self._follow(url, accept, None, save)
                if response.status not in _REDIRECTS or "Location" not in response.headers:
                    return response
                url = urljoin(url, _as_url(response.headers["Location"].encode("latin-1")))
            except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
                raise self._as_fault(error) from None
        raise Refused(f"redirects more often than the limit of {MAX_REDIRECTS} times")

    def _exchange(self, request: requests.PreparedRequest, save: Save | None) -> Response:
        url = request.url or ""
        public_only = self._policy.check(url)
        request.headers.update(self._headers.for_url(url))
        request.url = with_parameters(url, self._query) if self._headers.is_own(url) else url
        proxies = self._proxies(urlsplit(url)._replace(path="", query="", fragment="").geturl())
        host = self._hosts.at(url, self._source)
        with host.connection(self._cancelled):
            timeout = self._source.timeout
            deadline = time.monotonic() + timeout
            request_limits.set(RequestLimits(deadline, self._cancelled, public_only and not proxies))
            with self._session.send(request, stream=True, timeout=timeout, proxies=proxies) as reply:
                response = Response(self.secrets.redact(url), reply.status_code, b"", reply.headers)
                response.encoding, response.variant = self._source.charset, self._variant
                for name, text in list(reply.headers.items()) if self.secrets else ():
                    # A redirect must still work, and only the query's keys are put back as it is followed.
                    secrets = self._query_secrets if name.lower() == "location" else self.secrets
                    reply.headers[name] = secrets.redact(text)
                if save and response.status in (200, 203):
                    save(_blocks(reply, MAX_FILE_BYTES, response))
                else:
                    response.body = b"".join(self.secrets.redact_body(_blocks(reply, MAX_BYTES, response)))
            if response.status in (429, 503):
                host.slow_down(response.retry_after)
        return response

    def _proxies_for(self, origin: str) -> dict[str, str]:
        proxy = self._source.proxy or requests.utils.select_proxy(
            origin, requests.utils.get_environ_proxies(origin)
        )
        return {"all": proxy} if proxy else {}

    def _as_fault(self, error: BaseException) -> Unreadable:
        if is_certificate_fault(error):
            return Refused("has a certificate that cannot be trusted; name its authority's in `ca_bundle`")
        if isinstance(error, ValueError) and not isinstance(error, urllib3.exceptions.ProtocolError):
            return Refused("is not, or does not lead to, a valid http or https address")
        through = " through the proxy" if isinstance(error, requests.exceptions.ProxyError) else ""
        while deeper := error.__cause__ or error.__context__:
            error = deeper
        if isinstance(error, TimeoutError):
            return _TimedOut(f"timed out{through}: no whole answer in {self._source.timeout:g} s (`timeout`)")
        if isinstance(error, ssl.SSLError):
            return Unreadable(
                f"broke off the TLS connection{through} ({error.reason or type(error).__name__})"
            )
        if isinstance(error, OSError) and error.strerror:
            return Unreadable(f"could not be reached{through} ({error.strerror})")
        return Unreadable(f"broke off its answer{through} ({type(error).__name__})")

    def _explain(self, url: str, fault: Unreadable, response: Response | None) -> str:
        if isinstance(fault, Stale):
            return self.redact(f"{url} {fault}; run again later, or ask the provider to clear that cache.")
        excerpt = self.redact(response.excerpt())[:100] if response else ""
        said = f' (it begins "{excerpt}")' if excerpt else ""
        remedy = _REMEDIES.get(response.status if response else 0, "run again later")
        ending = "." if isinstance(fault, Refused) else f"{said}; {remedy}."
        return self.redact(f"{url} {str(fault).strip()}") + ending


def _through(screen: Callable[[Iterator[bytes]], Iterator[bytes]], save: Save) -> Save:
    return lambda blocks: save(screen(blocks))


def _is_final(status: int) -> bool:
    return 300 <= status < 500 and status not in (408, 425, 429)


def _blocks(reply: requests.Response, limit: int, response: Response) -> Iterator[bytes]:
    size, digest = 0, xxh3_64()
    for block in reply.iter_content(1 << 20):
        if (size := size + len(block)) > limit:
            raise Refused(f"is larger than the limit of {limit // 10**6:,} MB")
        digest.update(block)
        yield block
    response.digest = digest.hexdigest()


def _as_url(location: bytes) -> str:
    """The server gets its own bytes back, whatever their encoding."""
    try:
        return location.decode()  # as text, since a host's name cannot be percent-encoded
    except UnicodeDecodeError:
        return quote(location, safe=string.punctuation)
