"""A record's values by their place in the crosswalk, for MODS and for the common record alike."""

from functools import lru_cache
from typing import NamedTuple

from haywain.metadata.crosswalk import override_for, place_of, split_language

COVERAGE = "coverage"  # not a place: `coverage_place` decides for each value
# A thumbnail or manifest that was found in one of these places counts only as what it is.
_VAGUE = (None, "abstract", "relation", "url")


class Route(NamedTuple):
    field: str
    place: str | None
    name: str  # the field without its language tag
    language: str
    is_override: bool  # the source's `mods:` setting chose the place
    skips_images: bool


@lru_cache(maxsize=4096)
def routes(fields: tuple[str, ...], overrides: tuple[tuple[str, str], ...]) -> tuple[Route, ...]:
    """Where each of a record's fields goes. Most records of a source have the same fields."""
    found = []
    for field in fields:
        route = _route(field, overrides)
        if field == "provider" and route.place == "repository" and "dataprovider" in fields:
            route = route._replace(place="record_source")  # EDM's aggregator does not hold the object
        elif field == "creator" and _is_account(fields) and not route.is_override:
            route = route._replace(place=None)
        found.append(route)
    return tuple(found)


@lru_cache(maxsize=4096)
def _route(field: str, overrides: tuple[tuple[str, str], ...]) -> Route:
    name, language = split_language(field)
    place, is_override = place_of(field, dict(overrides)), bool(override_for(field, dict(overrides)))
    if place == "geographic" and name.endswith("coverage") and not is_override:
        place = COVERAGE
    return Route(field, place, name, language, is_override, place in _VAGUE and not is_override)


def _is_account(fields: tuple[str, ...]) -> bool:
    """A creator with a user name or an id only entered the text, where someone else is its writer."""
    is_user = "creator_username" in fields or "creator_ref" in fields
    return is_user and ("byline" in fields or "author" in fields or "author_ref" in fields)
