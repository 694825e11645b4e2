"""The top-level `publish:`, which describes the workspace as an OAI-PMH repository."""

import re
from typing import Annotated

import msgspec
from msgspec import Meta

from haywain.config.connection import check_url

_DOMAIN = re.compile(r"[A-Za-z][A-Za-z0-9-]*(\.[A-Za-z0-9][A-Za-z0-9-]*)+")
_EMAIL = re.compile(r"[^\s@]+@[^\s@]+\.[^\s@]+")


class Publisher(msgspec.Struct, kw_only=True):
    title: str = msgspec.field(name="name")
    identifier: str  # part of every record's identifier
    admin_email: Annotated[list[str], Meta(min_length=1)]
    url: str | None = None  # at which harvesters reach it; by default the one that each has asked
    page_size: Annotated[int, Meta(ge=1, le=10_000)] = 500

    def __post_init__(self) -> None:
        if not _DOMAIN.fullmatch(self.identifier):
            raise ValueError("`identifier` must be a domain name of yours, such as example.org")
        if not all(map(_EMAIL.fullmatch, self.admin_email)):
            raise ValueError(
                "`admin_email` must be an address such as metadata@example.org, or a list of them"
            )
        if self.url:
            check_url("url", self.url)
