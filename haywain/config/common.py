"""The source keys that shape and check the common record: `vocabulary` and `rules`."""

import msgspec


class Vocabulary(msgspec.Struct, kw_only=True):
    """A provider's own spellings, each with what it means. `none` drops one."""

    dates: dict[str, list[str]] = {}
    languages: dict[str, list[str]] = {}
    types: dict[str, list[str]] = {}
    rights: dict[str, list[str]] = {}


class Checks(msgspec.Struct, kw_only=True):
    """Each is by key of the common record."""

    require: list[str] = []  # "title or descriptions" asks for either
    allow: dict[str, list[str]] = {}  # the only values
    match: dict[str, str] = {}  # a regular expression that each value must contain
    forbid: dict[str, str] = {}  # one that none may contain
    at_most_one: dict[str, str] = {}  # one that no two may contain
    explain: dict[str, str] = {}  # a sentence to add to the findings about a key


class Condition(Checks, kw_only=True):
    """Checks for only those records that have one of these values for each of these keys."""

    where: dict[str, list[str]]


class Rules(Checks, kw_only=True):
    use: list[str] = []  # the names of shipped rules
    when: list[Condition] = []
    withhold: bool = False
