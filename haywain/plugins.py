"""Source types, exports, targets and reports are found through entry points, ours and others' alike."""

from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import Any, Literal

Kind = Literal["pipelines", "exports", "targets", "reports", "checks"]

_installed = cache(metadata.entry_points)


@cache
def names(kind: Kind) -> frozenset[str]:
    return frozenset(_installed().select(group=f"haywain.{kind}").names)


@cache
def load(kind: Kind, name: str) -> Any:
    return _installed().select(group=f"haywain.{kind}")[name].load()


def module_file(kind: Kind, name: str) -> Path:
    return Path(import_module(_installed().select(group=f"haywain.{kind}")[name].module).__file__ or "")


def load_all(kind: Kind) -> list[Any]:
    return [load(kind, name) for name in sorted(names(kind))]
