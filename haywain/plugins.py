"""Source types, exports, targets and reports are found through entry points, ours and others' alike."""

from contextlib import suppress
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import Any, Literal

from haywain.errors import ConfigError

Kind = Literal["pipelines", "exports", "targets", "record_targets", "reports", "checks"]

_installed = cache(metadata.entry_points)


@cache
def names(kind: Kind) -> frozenset[str]:
    return frozenset(_installed().select(group=f"haywain.{kind}").names)


def target_names() -> frozenset[str]:
    """Of object stores and record targets alike."""
    return names("targets") | names("record_targets")


@cache
def load(kind: Kind, name: str) -> Any:
    point = _installed().select(group=f"haywain.{kind}")[name]
    try:
        return point.load()
    except Exception as error:
        raise ConfigError(
            f"'{name}' cannot be loaded from {point.value} ({type(error).__name__}: {error}); "
            "correct or uninstall its package."
        ) from error


def working(kind: Kind) -> dict[str, Any]:
    """By name, without those that cannot be loaded. A source that needs one of those is told why."""
    found = {}
    for name in sorted(names(kind)):
        with suppress(ConfigError):
            found[name] = load(kind, name)
    return found


def module_file(kind: Kind, name: str) -> Path:
    return Path(import_module(_installed().select(group=f"haywain.{kind}")[name].module).__file__ or "")


def load_all(kind: Kind) -> list[Any]:
    return [load(kind, name) for name in sorted(names(kind))]
