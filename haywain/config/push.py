"""The keys under a source's `push:`, and the top-level `push:` that all sources share."""

import re
from collections.abc import Iterable
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from haywain.decoding import encoding_of
from haywain.errors import ConfigError, suggest

Network = IPv4Network | IPv6Network


class Push(msgspec.Struct, kw_only=True):
    allow: Any = []  # ranges and names of groups, or groups written in place; a flat list once read
    token_env: str | None = None
    host: list[str] = []
    charset: Annotated[list[str], Meta(min_length=1)] = msgspec.field(default_factory=lambda: ["UTF-8"])
    headers: dict[str, str] = {}
    dtd: str | None = None
    xsd: str | None = None
    max_mb: Annotated[float, Meta(gt=0, le=10**6)] | None = None

    def __post_init__(self) -> None:
        groups = self.allow.values() if isinstance(self.allow, dict) else [self.allow]
        lists = [group if isinstance(group, list) else [group] for group in groups if group]
        self.allow = [str(entry) for entries in lists for entry in entries]
        for name in self.charset:
            if not encoding_of(name):
                raise ValueError(f"'charset' names an unknown encoding, '{name}'")
        for name in self.headers:
            if not re.fullmatch(r"[A-Za-z0-9-]+", name):
                raise ValueError(f"'headers' names '{name}', but a header's name is letters, digits and '-'")
        for name in self.host:
            if "/" in name:
                raise ValueError(f"'host' takes a name such as push.example.org, not '{name}'")


class Senders(msgspec.Struct, kw_only=True):
    groups: dict[str, list[str]] = {}
    proxies: list[str] = []

    def networks(self, entries: Iterable[str], where: str) -> list[Network]:
        """Each entry is an address, a range or the name of a group."""
        networks = []
        for text in (text for entry in entries for text in self.groups.get(entry, [entry])):
            try:
                networks.append(ip_network(text))
            except ValueError as error:
                # 192.0.2.7/24 may mean one address or 256 of them, so it is not guessed at.
                remedy = "Give a range's first address." if "host bits" in str(error) else self._remedy(text)
                raise ConfigError(
                    f"{where}: '{text}' is not an address, a range such as 192.0.2.0/24, or a group. {remedy}"
                ) from None
        return networks

    def _remedy(self, text: str) -> str:
        return suggest(text, self.groups) if self.groups else "Host names cannot be used."
