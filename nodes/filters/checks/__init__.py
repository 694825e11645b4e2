"""Checks common records against a source's `rules`. The shipped rules are the YAML files beside this one."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from haywain.config.common import Checks, Condition, Rules
from haywain.config.reading import choose, convert, read_yaml
from haywain.errors import ConfigError, Faults
from haywain.metadata.common import MAYBE_PLACE, Common, Unplaced
from haywain.metadata.text import as_read
from haywain.record import Finding
from nodes.filters.checks.patterns import as_pattern, searcher, standard_values, value_test
from nodes.filters.checks.spellings import implied, spellings
from nodes.filters.rules import any_matches

Check = Callable[[Common, Unplaced], list[Finding] | None]
Setting = list[str] | Rules | None

_SHIPPED = {file.stem: file for file in sorted(Path(__file__).parent.glob("*.yaml"))}
# People write "language" as often as "languages".
_KEYS = {name: key for key in Common.__struct_fields__ for name in (key.removesuffix("s"), key)}
_UNPLACED_AS = dict.fromkeys(("date", "year_from", "year_to"), "dates")
_ALWAYS_FILLED = ("id", "source", "provider")
_IS_PATTERN = re.compile(r"\||\.\*|^\^").search
_SHOWN = 200  # characters of a value


def check_rules(setting: Setting) -> None:
    compile_rules(setting)


def compile_rules(setting: Setting) -> list[Check]:
    """Raises ConfigError with every fault in the setting."""
    rules = setting if isinstance(setting, Rules) else Rules(use=setting or [])
    faults, named = Faults(), {"": rules}
    for typed in rules.use:
        with faults.collect():
            name = choose(typed, _SHIPPED, "unknown rules")
            named[f"{name}: "] = _shipped(name)
    checks = [
        check
        for prefix, one in named.items()
        for part in (one, *one.when)
        for check in _checks(part, prefix, faults)
    ]
    faults.raise_any()
    return checks


def applying_to(setting: Setting, name: str) -> list[bool]:
    """Whether each condition on the source's name holds for this name."""
    conditions = setting.when if isinstance(setting, Rules) else []
    wanted = (given for one in conditions for typed, given in one.where.items() if _key(typed) == "source")
    return [any_matches([name], given) for given in wanted]


def tested_keys(setting: Setting) -> list[str]:
    """The keys for which the user's own rules find more once a record has a value."""
    parts = (setting, *setting.when) if isinstance(setting, Rules) else ()
    where = (typed for one in parts if isinstance(one, Condition) for typed in one.where)
    tested = (typed for one in parts for typed in (*one.forbid, *one.allow, *one.match))
    return [key for key in dict.fromkeys(map(_key, (*tested, *where))) if key not in _ALWAYS_FILLED]


def is_filled(rule: str, record: Common) -> bool:
    """Whether a finding of that rule was of a gap that this record lacks. Shipped rules find only gaps."""
    if rule.partition(": ")[0] in _SHIPPED:
        return True
    keys = rule.removeprefix("require ").split(" or ") if rule.startswith("require ") else []
    return any(key in _KEYS.values() and _values(record, key) for key in keys)


def has_value(key: str, record: Common, unplaced: Unplaced) -> bool:
    return bool(_values(record, key) or _unplaced(key, unplaced))


@cache
def _shipped(name: str) -> Rules:
    return convert(read_yaml(_SHIPPED[name]), Rules, _SHIPPED[name].name)


def _checks(part: Checks, prefix: str, faults: Faults) -> list[Check]:
    checks: list[Check] = []
    explained: dict[str, str] = {}
    for typed, sentence in part.explain.items():
        with faults.collect():
            explained[_key(typed)] = f" {sentence}"
    required = []
    for typed in part.require:
        with faults.collect():
            keys = [_key(one) for one in re.split(r"\s+or\s+", typed)]
            required.append(keys)
            checks.append(_require(keys, prefix, explained.get(keys[0], "")))
    for kind in ("allow", "match", "forbid"):
        for typed, given in getattr(part, kind).items():
            with faults.collect():
                key = _key(typed)
                is_right, fault = value_test(kind, key, given)
                rule, explanation = f"{prefix}{kind} {key}", explained.get(key, fault)
                checks.append(
                    _each(key, is_right, rule, explanation, is_wide=kind == "forbid" and not prefix)
                )
                checks.append(_placed(key, [key] in required, rule, explanation))
    for typed, pattern in part.at_most_one.items():
        with faults.collect():
            key = _key(typed)
            checks.append(_at_most_one(key, pattern, f"{prefix}at_most_one {key}", explained.get(key, "")))
    if isinstance(part, Condition):
        with faults.collect():
            if not (part.require or part.allow or part.match or part.forbid or part.at_most_one):
                raise ConfigError(
                    "An entry under `when` checks nothing; add a check such as `require` to it."
                )
            if typed := next((one for given in part.where.values() for one in given if _IS_PATTERN(one)), ""):
                raise ConfigError(
                    f"`where` takes no pattern such as '{typed}'; list values, with * for any text."
                )
            where = {
                _key(typed): {"*"} if given == ["*"] else standard_values(_key(typed), given)
                for typed, given in part.where.items()
            }
            return [_only_where(where, check) for check in checks]
    return checks


def _require(keys: list[str], prefix: str, explanation: str) -> Check:
    named = " or ".join(keys)
    found = [Finding(f"{prefix}require {named}", f"It has no {named.replace('_', ' ')}.{explanation}")]

    def check(record: Common, _: Unplaced) -> list[Finding] | None:
        for key in keys:
            if (value := getattr(record, key)) or value == 0:  # 0 is a year
                return None
        return found

    return check


def _each(
    key: str, is_right: Callable[[str], object], rule: str, explanation: str, *, is_wide: bool
) -> Check:
    def wrong(values: list[str]) -> list[str]:
        return [one for one in values if not all(map(is_right, spellings(key, one) if is_wide else [one]))]

    def check(record: Common, unplaced: Unplaced) -> list[Finding] | None:
        found = wrong(_values(record, key, unplaced)) or wrong(implied(key, record) if is_wide else [])[:1]
        return [Finding(rule, f"It has '{value[:_SHOWN]}' in {key}.{explanation}") for value in found]

    return check


def _at_most_one(key: str, pattern: str, rule: str, explanation: str) -> Check:
    search = searcher(key, as_pattern(pattern))

    def check(record: Common, _: Unplaced) -> list[Finding] | None:
        found = [f"'{value[:_SHOWN]}'" for value in _values(record, key) if search(value)]
        return [Finding(rule, f"It has {' and '.join(found)} in {key}.{explanation}")] if found[1:] else None

    return check


def _placed(key: str, is_required: bool, rule: str, explanation: str) -> Check:
    """A value that could not be placed is not known to be right. Nor is the open end of a range."""

    def check(record: Common, unplaced: Unplaced) -> list[Finding] | None:
        if is_required and not _values(record, key):  # `require` names that gap
            return None
        if key.startswith("year_") and record.date and getattr(record, key) is None:
            return [Finding(rule, f"Its date, {record.date}, leaves {key} open.{explanation}")]
        if not unplaced:
            return None
        return [
            Finding(rule, f"It has '{text[:_SHOWN]}' for {key}, which is not understood.{explanation}")
            for text in _unplaced(key, unplaced)
        ]

    return check


def _only_where(where: dict[str, set[str]], check: Check) -> Check:
    """A value that could not be placed may be one of those that are meant. `*` asks for a placed one."""

    def conditional(record: Common, unplaced: Unplaced) -> list[Finding] | None:
        doubts = ""
        for key, wanted in where.items():
            values = _values(record, key)
            if wanted != {"*"}:
                values = [*_values(record, key, unplaced), *implied(key, record)]
            if not any_matches((one for value in values for one in spellings(key, value)), wanted):
                if wanted == {"*"} or not (texts := _unplaced(key, unplaced)):
                    return None
                doubts += f" This may apply, since '{texts[0][:_SHOWN]}' for {key} is not understood."
        return [Finding(one.rule, one.detail + doubts) for one in check(record, unplaced) or ()]

    return conditional


def _unplaced(key: str, unplaced: Unplaced) -> list[str]:
    return [text for kind, text in unplaced if kind == _UNPLACED_AS.get(key, key)]


def _values(record: Common, key: str, unplaced: Unplaced | None = None) -> list[str]:
    value = getattr(record, key)
    if unplaced and key == "places":
        value = value + _unplaced(MAYBE_PLACE, unplaced)
    return [*map(as_read, value if isinstance(value, list) else [] if value is None else [str(value)])]


def _key(typed: str) -> str:
    return _KEYS[choose(typed.strip().replace(" ", "_"), _KEYS, "the common record has no key")]
