"""How a source's keys combine with `defaults`. Its own replace them, except those that add up."""

import os
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any

from haywain.errors import Faults
from haywain.field_names import is_name_of

_OPT_OUT = "without_defaults"


def inherit(defaults: dict[str, Any], own: dict[str, Any], where: str, faults: Faults) -> dict[str, Any]:
    """A filter, rule or transform that was dropped would publish what it is meant to hide."""
    refused = {_OPT_OUT, *(str(key).lower() for key in _as_list(own.get(_OPT_OUT)))}
    defaults = {key: value for key, value in defaults.items() if key not in refused}
    keys = defaults | own
    for key, add in _ADD.items():
        if defaults.get(key) and key in own:
            keys[key] = add(defaults[key], own[key]) if own[key] else defaults[key]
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
                keys[key][field] = _add_lists(theirs, ours)
            elif wider := [value for value in ours if not any(_allows(one, value) for one in theirs)]:
                faults.append(
                    f"{where}, key 'include': the {field} '{wider[0]}' is not among those that `defaults` "
                    "includes; add it there, or move that line from `defaults` to the sources that need it."
                )
    selectors, filters = defaults.get("fields"), [keys.get(key) for key in ("include", "exclude")]
    if isinstance(selectors, dict) and "fields" in own:
        names = [str(name) for one in filters if isinstance(one, dict) for name in one]
        needed = {
            field: one
            for field, one in selectors.items()
            if any(is_name_of(name, str(field)) for name in names)
        }
        keys["fields"] = _overlaid(needed, own["fields"] or {})
    return keys


def _add_lists(theirs: Any, ours: Any) -> list[Any]:
    return _as_list(theirs) + [value for value in _as_list(ours) if value not in _as_list(theirs)]


def _add_files(theirs: Any, ours: Any) -> list[Any]:
    files: dict[str, Any] = {}
    for name in _add_lists(theirs, ours):
        files.setdefault(os.path.normpath(str(name).replace("\\", "/")), name)
    return list(files.values())


def _add_mappings(theirs: Any, ours: Any, add: Callable[[str, Any, Any], Any]) -> Any:
    """`add` joins the values of a key that both have. What is no mapping is kept, so that it is reported."""
    if not (isinstance(theirs, dict) and isinstance(ours, dict)):
        return ours if isinstance(theirs, dict) else theirs
    for one in (theirs, ours):
        if len({str(key).lower() for key in one}) < len(one):  # a key stands twice, which is reported too
            return one
    joined = {str(key).lower(): value for key, value in theirs.items()}
    for name, value in ours.items():
        if value:
            key = str(name).lower()
            joined[key] = add(key, joined[key], value) if joined.get(key) else value
    return joined


def _add_vocabularies(theirs: Any, ours: Any) -> Any:
    return _add_mappings(theirs, ours, lambda _, one, other: _overlaid(one, other))


def _overlaid(theirs: Any, ours: Any) -> Any:
    if not isinstance(theirs, dict):
        return theirs
    return theirs | ours if isinstance(ours, dict) else ours


def _add_rules(theirs: Any, ours: Any) -> Any:
    """Where both test one key, the default becomes a condition that holds for every record."""
    displaced = {}

    def add(key: str, one: Any, other: Any) -> Any:
        if key in ("use", "require", "when"):
            return _add_lists(one, other)
        if (
            key in ("allow", "match", "forbid", "at_most_one")
            and isinstance(one, dict)
            and isinstance(other, dict)
        ):
            displaced[key] = {name: test for name, test in one.items() if other.get(name, test) != test}
        return other if key == "withhold" else _overlaid(one, other)

    theirs, ours = (one if isinstance(one, dict) else {"use": one} for one in (theirs, ours))
    rules = _add_mappings(theirs, ours, add)
    if any(displaced.values()):
        rules["when"] = [*_as_list(rules.get("when")), {"where": {}, **displaced}]
    return rules


_ADD: dict[str, Callable[[Any, Any], Any]] = {
    "mods": _overlaid,
    "rules": _add_rules,
    "transforms": _add_files,
    "vocabulary": _add_vocabularies,
    "tags": _add_lists,
}


def _as_list(values: Any) -> list[Any]:
    return values if isinstance(values, list) else [values] if values else []


def _allows(pattern: Any, value: Any) -> bool:
    """Only `*` is special in a filter."""
    glob = str(pattern).replace("[", "[[]").replace("?", "[?]")
    return fnmatchcase(str(value).casefold(), glob.casefold())
