"""Parses sources.yaml into validated Structs, with errors that name the key and the remedy."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml
from msgspec import inspect

from haywain.errors import ConfigError, Faults, suggest

S = TypeVar("S", bound=msgspec.Struct)

MAX_BYTES = 16_000_000
_BOOLEANS = {"yes": True, "true": True, "on": True, "no": False, "false": False, "off": False}
_HINTS = {
    "'\\t'": "a tab cannot indent; use spaces",
    "'`'": "take out the ``` lines, which are Markdown",
    "unknown escape character": "between double quotes, a backslash starts an escape; use single quotes",
    "mapping values are not allowed": "check the indentation, and that a space follows each key's colon",
}
_MERGE, _NULL = "tag:yaml.org,2002:merge", "tag:yaml.org,2002:null"
_PASTED_SPACE = re.compile(rb"(?:^|(?<=[:-])) *\xc2\xa0(?: |\xc2\xa0)*", re.MULTILINE)  # no-break spaces
_ACCIDENTAL_ESCAPE = re.compile("[\0\a\b\f\v\x1b]").search  # as in the pattern "\bword" or the path "a\b"
_type_info = cache(inspect.type_info)


class _Mapping(dict[Any, Any]):
    lines: dict[Any, int]  # of its keys


class _Loader(yaml.SafeLoader):
    """Leaves every value as text, so that `set: 010` is not a number and `language: no` not a boolean."""

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag in (_MERGE, _NULL)]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        keys = set()
        for key, _ in node.value:
            if str(key.value) in keys:
                raise yaml.MarkedYAMLError(None, None, f"'{key.value}' is given twice", key.start_mark)
            keys.add(str(key.value))
        return node

    def compose_scalar_node(self, anchor: Any) -> yaml.ScalarNode:
        node = super().compose_scalar_node(anchor)
        if _ACCIDENTAL_ESCAPE(node.value):
            problem = "between double quotes, a backslash makes a control character; use single quotes"
            raise yaml.MarkedYAMLError(None, None, problem, node.start_mark)
        return node

    def mapping_with_lines(self, node: yaml.MappingNode) -> Iterator[_Mapping]:
        yield (mapping := _Mapping())  # before it is filled, since an alias may refer to it
        mapping.update(self.construct_mapping(node))
        mapping.lines = {self.construct_object(key): key.start_mark.line + 1 for key, _ in node.value}


_Loader.add_constructor("tag:yaml.org,2002:map", _Loader.mapping_with_lines)


def read_yaml(file: Path) -> Any:
    try:
        if file.stat().st_size > MAX_BYTES:
            raise ConfigError(f"{file} is larger than the limit of 16 MB; is it the right file?")
        return yaml.load(_PASTED_SPACE.sub(_as_spaces, file.read_bytes()), _Loader)
    except FileNotFoundError:
        raise ConfigError(
            f"{file} does not exist. Run `haywain init`, or name a file with --config."
        ) from None
    except OSError as error:
        raise ConfigError(f"{file} cannot be read: {error.strerror}.") from None
    except yaml.reader.ReaderError as error:
        raise ConfigError(f"{file} is not UTF-8 text (at byte {error.position}); save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = next((hint for sign, hint in _HINTS.items() if sign in str(error.problem)), error.problem)
        raise ConfigError(f"{file}, line {line}: {problem}.") from None
    except RecursionError:
        raise ConfigError(f"{file} nests too deeply to be a list of sources.") from None


def _as_spaces(match: re.Match[bytes]) -> bytes:
    return match[0].replace(b"\xc2\xa0", b" ")


def line_of(value: Any, keys: Sequence[str]) -> tuple[int | None, int]:
    """Follows nested keys as far as they exist, ignoring case. Returns the line and depth reached."""
    line, depth = None, 0
    for word in keys:
        found = [key for key in getattr(value, "lines", ()) if str(key).lower() == word.lower()]
        if not found:
            break
        key = word if word in found else found[0]
        line, value, depth = value.lines[key], value[key], depth + 1
    return line, depth


def resolve(folder: Path, name: str) -> Path:
    """A path from the config. Backslashes are accepted as separators."""
    return folder / Path(name.replace("\\", "/")).expanduser()


def section(value: Any, where: str) -> dict[str, Any]:
    """A YAML mapping."""
    if not isinstance(value, dict | None):
        raise ConfigError(f"{where} must hold `key: value` lines; check the indentation and the colons.")
    return {str(key): item for key, item in (value or {}).items()}


def known_keys(value: Any, where: str, keys: Any, faults: Faults) -> dict[str, Any]:
    """A YAML mapping, with those of its keys that are among `keys`, in any letter case."""
    known: dict[str, Any] = {}
    for key, item in section(value, where).items():
        with faults.collect():
            if (key := choose(key, keys, f"{where}: unknown key")) in known:
                raise ConfigError(f"{where}: '{key}' is given twice, in different letter case; keep one.")
            known[key] = item
    return known


def choose(word: str, choices: Any, error_prefix: str) -> str:
    """The choice that equals `word`, ignoring letter case."""
    if word in choices:
        return word
    for choice in choices:
        if choice.lower() == word.lower():
            return str(choice)
    raise ConfigError(f"{error_prefix} '{word}'. {suggest(word, choices)}")


def keys_of(struct: type[msgspec.Struct]) -> list[str]:
    """A source's `name` is its key under `sources:`, and so none of its own."""
    fields = zip(struct.__struct_fields__, struct.__struct_encode_fields__, strict=True)
    return [key for attribute, key in fields if attribute != "name"]


def convert(value: Any, struct: type[S], where: str) -> S:
    faults = Faults()
    converted = convert_what_is_right(value, struct, where, faults)
    faults.raise_any()
    assert converted is not None
    return converted


def convert_what_is_right(
    value: Any, struct: type[S], where: str, faults: Faults, stand_ins: dict[str, Any] | None = None
) -> S | None:
    """Leaves out each key that is wrong, so as to find the faults of the others too.

    `stand_ins` take the place of needed keys once those have been found wrong or missing.
    """
    stand_ins = dict(stand_ins or {})
    given = _normalise(value, _type_info(struct), where, faults)
    written = [key for key, item in section(value, where).items() if item]
    while True:
        try:
            return msgspec.convert(given, struct, strict=False)
        except msgspec.ValidationError as error:
            problem, _, path = str(error).partition(" - at `$.")
        named = [re.split(r"\W", path)[0]] if path else re.findall(r"['`](\w+)['`]", problem)
        # A key that was left out for a fault of its own is not missing.
        if path or not any(key.lower() in named and key.lower() not in given for key in written):
            faults.append(_describe(problem, path.rstrip("`"), where))
        if wrong := next((key for key in named if key in given), None):
            del given[wrong]
        elif needed := next((key for key in named if key in stand_ins), None):
            given[needed] = stand_ins.pop(needed)
        else:
            return None


def _describe(problem: str, key: str, where: str) -> str:
    problem = problem.replace("`int`", "a whole number").replace("`float`", "a number")
    problem = problem.replace(", got `str`", "").replace("Object missing required field", "add the key")
    place = f"{where}, key '{key}'" if key else where
    return f"{place}: {problem[0].lower()}{problem[1:].rstrip('.')}."


def _normalise(value: Any, kind: inspect.Type, where: str, faults: Faults) -> Any:
    """Allows for how people write: one value for a list, `yes` for true, any letter case."""
    match kind:
        case inspect.Metadata():
            return _normalise(value, kind.type, where, faults)
        case inspect.UnionType():
            first, *others = (one for one in kind.types if not isinstance(one, inspect.NoneType))
            if others and isinstance(others[0], inspect.StructType):  # a short form, or else its keys
                return _normalise(value, others[0] if isinstance(value, dict) else first, where, faults)
            return value if others else _normalise(value, first, where, faults)
        case inspect.StructType():
            kinds, right = {field.encode_name: field.type for field in kind.fields}, {}
            for key, item in known_keys(value, where, keys_of(kind.cls), faults).items():
                with faults.collect():
                    if item is not None:
                        right[key] = _normalise(item, kinds[key], f"{where}, key '{key}'", faults)
            return right
        case inspect.DictType():
            right = {}
            for key, item in section(value, where).items():
                with faults.collect():
                    right[key] = _normalise(item, kind.value_type, f"{where}, '{key}'", faults)
            return right
        case inspect.ListType():
            values = value if isinstance(value, list) else [value]
            return [_normalise(item, kind.item_type, where, faults) for item in values]
        case inspect.AnyType():
            return value
    if not isinstance(value, str):
        raise ConfigError(f"{where} must be one value; put it in quotes if it holds ':', '[' or '{{'.")
    match kind:
        case inspect.BoolType():
            return _BOOLEANS[choose(value, _BOOLEANS, f"{where}: unknown value")]
        case inspect.LiteralType():
            return choose(value, kind.values, f"{where}: unknown value")
    return value
