"""Harvest and ingest for libraries, archives and aggregators."""

# Python imports this package as it starts (see bonobo_fixes), so names are loaded only when used.

__version__ = "0.2.0"

_HOMES = {
    "record": ["File", "Finding", "Record", "Relation"],
    "transforms": ["transform"],
    "verbs": ["default", "look_up", "rename", "split"],
    "app.frames": ["changes", "coverage", "duplicates", "problems", "read", "runs", "source_bytes"],
}

TYPE_CHECKING = False
if TYPE_CHECKING:
    from haywain.app.frames import changes, coverage, duplicates, problems, read, runs, source_bytes  # noqa: F401
    from haywain.record import File, Finding, Record, Relation  # noqa: F401
    from haywain.transforms import transform  # noqa: F401
    from haywain.verbs import default, look_up, rename, split  # noqa: F401

__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> object:
    from importlib import import_module

    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"haywain.{module}"), name)
    raise AttributeError(f"module 'haywain' has no attribute '{name}'")
