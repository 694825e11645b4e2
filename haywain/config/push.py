"""The keys under a source's `push:`."""

import msgspec


class Push(msgspec.Struct, kw_only=True):
    allow: list[str] = []
