"""Source types, exports and targets are found through entry points, ours and other packages' alike."""

from functools import cache
from importlib import metadata
from typing import Any, Literal

Kind = Literal["pipelines", "exports", "targets", "checks"]

_installed = cache(metadata.entry_points)


@cache
def names(kind: Kind) -> frozenset[str]:
    return frozenset(_installed().select(group=f"haywain.{kind}").names)


@cache
def load(kind: Kind, name: str) -> Any:
    return _installed().select(group=f"haywain.{kind}")[name].load()
