"""The keys for connecting to a provider."""

import os
from hashlib import pbkdf2_hmac
from typing import Annotated
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta

from haywain.errors import ConfigError


class Connection(msgspec.Struct, kw_only=True):
    contact: str | None = None
    connections: Annotated[int, Meta(ge=1, le=64)] = 4
    wait: Annotated[float, Meta(ge=0, le=3600)] = 0
    retries: Annotated[int, Meta(ge=0, le=100)] = 5
    timeout: Annotated[float, Meta(gt=0, le=86400)] = 60
    headers: dict[str, str] = {}
    headers_env: dict[str, str] = {}
    query_env: dict[str, str] = {}
    username: str | None = None
    password_env: str | None = None
    proxy: str | None = None
    ca_bundle: str | None = None

    @property
    def lanes(self) -> int:
        """How many requests may be under way to one host."""
        return 1 if self.wait else self.connections

    def request_digest(self, salt: str) -> str:
        """Of the headers, keys and login, on which every answer may depend. Empty where there are none.

        It is stored, so it is salted and slow to guess from.
        """
        parts = [*self.headers.items(), *([("", self.username)] if self.username else [])]
        variables = [*self.headers_env.items(), *self.query_env.items(), (":", self.password_env)]
        parts += [(name, secret(variable)) for name, variable in variables if variable]
        text = ascii(sorted((name.lower(), value) for name, value in parts)).encode()
        return pbkdf2_hmac("sha256", text, salt.encode(), 50_000, 16).hex() if parts else ""


def secret(variable: str) -> str:
    if not (value := os.environ.get(variable, "").strip("\r\n")):
        raise ConfigError(f"the environment variable {variable} is not set; set it and run again.")
    return value


def check_url(key: str, url: str) -> None:
    """Raises ValueError. The URL is not repeated, since it may hold a password."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError(f"'{key}' must start with http:// or https:// and name a host")
    if parts.username or parts.password:
        remedy = "set it in HTTPS_PROXY" if key == "proxy" else "give it as `username` and `password_env`"
        raise ValueError(f"'{key}' holds a login; {remedy} instead")
