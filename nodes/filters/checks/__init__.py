"""Checks common records against a source's `rules`. The shipped rules are the YAML files beside this one."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from haywain.config.common import Checks, Condition, Rules
from haywain.config.reading import choose, convert, read_yaml
from haywain.errors import ConfigError, Faults
from haywain.metadata.common import MAYBE_PLACE, STANDARD_FORMS, Common, Unplaced
from haywain.metadata.identifiers import normalised
from haywain.metadata.text import as_read
from haywain.record import Finding
from nodes.filters.checks.spellings import implied, spellings
from nodes.filters.rules import any_matches

Check = Callable[[Common, Unplaced], list[Finding] | None]
Setting = list[str] | Rules | None

_SHIPPED = {file.stem: file for file in sorted(Path(__file__).parent.glob("*.yaml"))}
# People write "language" as often as "languages".
_KEYS = {name: key for key in Common.__struct_fields__ for name in (key.removesuffix("s"), key)}
_UNPLACED_AS = dict.fromkeys(("date", "year_from", "year_to"), "dates")
_ALWAYS_FILLED = ("id", "source", "provider")
_SPACED_BAR = re.compile(r"(\\.|\[(?:\\.|[^\]])*\])|\s*\|\s*")  # an escape or a class keeps its bar
_IS_PATTERN = re.compile(r"\||\.\*|^\^").search
_DASH = re.compile("[‐‑–]")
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
                is_right, fault = _test(kind, key, given)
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
                _key(typed): {"*"} if given == ["*"] else _standard(_key(typed), given)
                for typed, given in part.where.items()
            }
            return [_only_where(where, check) for check in checks]
    return checks


def _test(kind: str, key: str, given: str | list[str]) -> tuple[Callable[[str], object], str]:
    """Whether a value is right, and what to say of one that is not."""
    if isinstance(given, list):
        allowed = _standard(key, given)
        listed = ", ".join(sorted(allowed)[:10]) + (", …" if len(allowed) > 10 else "")
        return allowed.__contains__, f" It must be one of: {listed}."
    search = _searcher(key, given := _one_line(given), in_any_case=kind == "forbid")
    for word in _alternatives(given) if key in STANDARD_FORMS else ():
        form = STANDARD_FORMS[key]
        meant = form.read(word)
        if not (any(map(search, meant)) if meant else any(map(_searcher(key, word), form.possible()))):
            example = next(iter(meant or form.possible()))
            raise ConfigError(
                f"'{word}' can never match; write a pattern for standard {key}, such as {example}."
            )
    for word in _alternatives(given) if key.startswith("year_") else ():
        if not _fits_a_year(word):
            raise ConfigError(f"'{word}' can never match a year; write ^19[5-9]|^2 for 1950 and later.")
    if key == "date" and re.search(r"(?<![\\?])[a-z]", given):
        raise ConfigError(f"'{given}' can never match a date in EDTF; write ^199 for the 1990s.")
    for word in _alternatives(given) if key == "identifiers" else ():
        literal = word.replace("\\", "")
        identifier = normalised(literal) or normalised(f"isbn:{literal}")
        if not search(identifier) if identifier else re.match(r"\^(?:\d|http)", given):
            raise ConfigError(f"'{word}' can never match; write it as in {identifier or 'doi:10.5555/1'}.")
    if kind == "match":
        return search, f" It must match the pattern {given}"
    if re.fullmatch(r"/.+/[a-z]*", given) and given[-1] != "/":
        raise ConfigError(f"'{given}' needs no slashes or flags; write only the pattern.")
    # Text that is pasted from a record has brackets and question marks of its own.
    pasted = [one.casefold() for one in given.split("|") if " " in one.strip()]
    return (
        lambda value: not (search(value) or any(one in value.casefold() for one in pasted)),
        f" It must not match the pattern {given}",
    )


@cache
def _fits_a_year(pattern: str) -> bool:
    return any(map(_searcher("year", pattern), map(str, range(2100, -10_000, -1))))


def _one_line(pattern: str) -> str:
    """As text reads. People wrap a long pattern, and put spaces around its bars."""
    pattern = _SPACED_BAR.sub(lambda found: found[1] or "|", pattern.strip("\n"))
    if "\n" in pattern:
        raise ConfigError(f"'{as_read(pattern)}' has several lines; put | between its alternatives.")
    escaped = _DASH.sub(r"\\-", pattern).replace("—", r"\-\-")
    return as_read(f"({escaped})")[1:-1]  # a space at either end counts


def _searcher(key: str, pattern: str, *, in_any_case: bool = False) -> Callable[[str], object]:
    """Nobody remembers the letter case of a standard form, such as `by-nc` and `InC-NC`."""
    flags = re.IGNORECASE if in_any_case or key in (*STANDARD_FORMS, "identifiers") else 0
    try:
        return re.compile(pattern, flags).search
    except re.error as error:
        raise ConfigError(f"'{pattern}' is not a regular expression ({error}); correct it.") from None


def _alternatives(pattern: str) -> list[str]:
    """The words of a pattern such as ^(en|fr)$. One that has more structure stays whole."""
    inner = re.sub(r"^(?:\(\?i\))?\^?(?:\((?:\?:)?)?|\)?\$?$", "", pattern)
    return [pattern] if re.search(r"[()\[\]]", inner) else re.split(r"\$?\|\^?", inner)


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
    search = _searcher(key, _one_line(pattern))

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


def _standard(key: str, given: list[str]) -> set[str]:
    """As the common record spells them, since `en` or `CC BY 4.0` would otherwise match no record."""
    if key.startswith("year_"):
        wrong = (one for one in given if not re.fullmatch(r"-?[\d*]+", one))
        Faults(
            f"'{one}' is not a year; list the years, or write 19* for a century." for one in wrong
        ).raise_any()
    if key == "date":
        wrong = (one for one in given if not re.fullmatch(r"[\d*XYTZ?~%/.:,{}\[\]+-]+", one))
        Faults(f"'{one}' is not a date in EDTF; write 198* for a decade." for one in wrong).raise_any()
    if key == "identifiers":
        wrong = (one for one in given if not (normalised(one) or re.match(r"\*|\w+:(?!//)", one)))
        Faults(
            f"'{one}' is no standard identifier; write it as in doi:10.5555/1." for one in wrong
        ).raise_any()
        return {one if "*" in one else normalised(one) or one for one in given}
    if not (standard := STANDARD_FORMS.get(key)):
        return set(map(as_read, given))
    Faults(f"'{one}' {standard.fault}" for one in given if not standard.read(one)).raise_any()
    values = {value for one in given for value in standard.read(one)}
    for one in given if key == "types" else ():
        if (meant := standard.read(one)[0]).lower() not in one.lower().replace(" ", ""):
            raise ConfigError(
                f"Rules see only DCMI types, so '{one}' would stand for every {meant}; write that."
            )
    return values | {"StillImage", "MovingImage"} if "Image" in values else values  # as DCMI defines it
