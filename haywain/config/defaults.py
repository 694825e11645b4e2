"""How a source's keys combine with `defaults`. Its own replace them, but filters add up."""

from fnmatch import fnmatchcase
from typing import Any

from haywain.errors import Faults


def inherit(defaults: dict[str, Any], own: dict[str, Any], where: str, faults: Faults) -> dict[str, Any]:
    """A filter that was dropped would publish what it is meant to hide."""
    keys = defaults | own
    for key in ("include", "exclude"):
        inherited, given = defaults.get(key), own.get(key) or {}
        if not (inherited and isinstance(given, dict)):
            continue
        if not isinstance(inherited, dict):
            keys[key] = inherited  # so that it is reported
            continue
        keys[key] = inherited | given
        for field in (field for field in given if field in inherited):
            theirs, ours = _as_list(inherited[field]), _as_list(given[field])
            if key == "exclude":
                keys[key][field] = theirs + [value for value in ours if value not in theirs]
            elif wider := [value for value in ours if not any(_allows(one, value) for one in theirs)]:
                faults.append(
                    f"{where}, key 'include': the {field} '{wider[0]}' is not among those that `defaults` "
                    "includes; add it there, or move that line from `defaults` to the sources that need it."
                )
    return keys


def _as_list(values: Any) -> list[Any]:
    return values if isinstance(values, list) else [values] if values else []


def _allows(pattern: Any, value: Any) -> bool:
    """Only `*` is special in a filter."""
    glob = str(pattern).replace("[", "[[]").replace("?", "[?]")
    return fnmatchcase(str(value).casefold(), glob.casefold())
