"""Which addresses a source may request. This guards against server-side request forgery."""

import socket
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from haywain.errors import Refused


@lru_cache(maxsize=256)
def host_of(url: str) -> str:
    """The host and port, to which a budget applies. Empty if the text is not a URL."""
    try:
        parts = urlsplit(url)
        name = (parts.hostname or "").encode("idna").decode()
        return name if parts.port in (None, 80, 443) else f"{name}:{parts.port}"
    except ValueError:
        return ""


def is_public(address: str) -> bool:
    ip = ip_address(address)
    return (getattr(ip, "ipv4_mapped", None) or ip).is_global


def resolve(hostname: str) -> list[str]:
    """Empty where the name is unknown here. A proxy may still know it."""
    try:
        return [str(found[4][0]) for found in socket.getaddrinfo(hostname, None, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError):
        return []


class AddressPolicy:
    """Allows a source's own hosts and public ones. Other private hosts need the source to be private."""

    def __init__(
        self,
        urls: Iterable[str],
        *,
        named_only: bool = False,
        private_links: bool = True,
        resolve: Callable[[str], list[str]] = resolve,
    ) -> None:
        """Without `private_links`, even a private source may not lead to another private host."""
        self._urls = list(urls)
        self._hosts = set(map(host_of, self._urls))
        self._named_only, self._private_links = named_only, private_links
        self._resolve = cache(resolve)

    def check(self, url: str) -> bool:
        """Raises Refused for a forbidden URL. Returns whether the connection must go to a public address."""
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise Refused("is not an http or https address, so it is not followed")
        is_named = host_of(url) in self._hosts
        if self._named_only and not is_named:  # before its name is looked up, which is a request too
            raise Refused("is on a host that the source's `url` does not name, so it is not followed")
        private = self._private_addresses(url)
        if is_named:
            return not private
        trusted = self._private_links and all(map(self._private_addresses, self._urls))
        if private and (not trusted or any(ip_address(address).is_link_local for address in private)):
            raise Refused("is at a private address, which only a source's own `url` may name")
        return not private

    def _private_addresses(self, url: str) -> list[str]:
        return [address for address in self._resolve(urlsplit(url).hostname or "") if not is_public(address)]
