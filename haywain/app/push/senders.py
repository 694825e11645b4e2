"""Finds a request's client address and host name, also behind trusted proxies."""

import re
from collections.abc import Iterable
from ipaddress import ip_address, ip_network

from falcon import Request

from haywain.config.push import Network

_LOOPBACK = [ip_network(one) for one in ("127.0.0.0/8", "::1", "0.0.0.0", "::")]
_PORT = re.compile(r"\[(.+)\](?::\d+)?|([^:]+):\d+")
# With or without X-, and in whatever spelling a proxy or CDN names the client, or the request as it came.
_FORWARDING = re.compile(
    r"(X-)?(VIA|(ORIGINAL-)?FORWARDED.*|(.*-)?(REAL|CLIENT|CONNECTING|ORIGINATING|REMOTE|PROXYUSER)-?IP"
    r"|REMOTE-ADDR|ORIGINAL-(FOR|HOST|UR[IL])|ENVOY-.*|CDN-LOOP|CLOUDFRONT-.*|BLUECOAT-VIA|VARNISH)"
)


def forwarding_header(request: Request) -> str | None:
    """The first header that shows that the request has come through a proxy."""
    return next((name.title() for name in request.headers if _FORWARDING.fullmatch(name.upper())), None)


def sign_of_local_proxy(request: Request, hosts: Iterable[str]) -> str | None:
    """A proxy that adds no header either passes on the public host name, or by default speaks HTTP/1.0."""
    if not is_within(request.remote_addr, _LOOPBACK):
        return None
    host = without_port(request.get_header("Host", default="")).lower().rstrip(".")
    if host not in ("", "localhost", *hosts) and not is_within(host, _LOOPBACK):
        return f"is for the host '{host}'"
    return "uses HTTP/1.0" if request.env.get("SERVER_PROTOCOL") == "HTTP/1.0" else None


def is_within(address: str, networks: Iterable[Network]) -> bool:
    try:
        ip = ip_address(address)
    except ValueError:
        return False
    ip = getattr(ip, "ipv4_mapped", None) or ip
    return any(ip in network for network in networks)


def sender_of(request: Request, proxies: list[Network]) -> str:
    """Each proxy appends the address that it saw. Entries before an untrusted address may be forged."""
    address, hops = request.remote_addr, _header_values(request, "X-Forwarded-For")
    while hops and is_within(address, proxies):
        address = without_port(hops.pop())
    return address


def host_asked(request: Request, proxies: list[Network]) -> str:
    forwarded = _header_values(request, "X-Forwarded-Host") if is_within(request.remote_addr, proxies) else []
    return forwarded[-1] if forwarded else request.get_header("Host", default="")


def without_port(host: str) -> str:
    return match[1] or match[2] if (match := _PORT.fullmatch(host)) else host


def _header_values(request: Request, header: str) -> list[str]:
    value = request.get_header(header)
    return [part.strip() for part in value.split(",")] if value else []
