"""Source types, exports, targets and reports are found through entry points, ours and others' alike."""

from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import Any, Literal

from haywain.code_digest import OUR_PACKAGES
from haywain.dependencies import Dependencies
from haywain.errors import ConfigError
from haywain.tracing import Trace, tracing

Kind = Literal["pipelines", "exports", "targets", "record_targets", "reports", "checks"]

_installed = cache(metadata.entry_points)
# By source type, if it is another package's: what its code has read while it was loaded, and while mapping.
dependencies: dict[str, Dependencies] = {}


@cache
def names(kind: Kind) -> frozenset[str]:
    return frozenset(_installed().select(group=f"haywain.{kind}").names)


def target_names() -> frozenset[str]:
    """Of object stores and record targets alike."""
    return names("targets") | names("record_targets")


@cache
def load(kind: Kind, name: str) -> Any:
    point = _installed().select(group=f"haywain.{kind}")[name]
    if kind == "pipelines" and point.module.partition(".")[0] not in (one.name for one in OUR_PACKAGES):
        dependencies.setdefault(name, Dependencies())
    try:
        with traced(name) if kind == "pipelines" else nullcontext():
            return point.load()
    except Exception as error:
        raise ConfigError(
            f"'{name}' cannot be loaded from {point.value} ({type(error).__name__}: {error}); "
            "correct or uninstall its package."
        ) from error


def traced(type: str) -> AbstractContextManager[None]:
    return tracing(Trace(dependencies[type])) if type in dependencies else nullcontext()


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
