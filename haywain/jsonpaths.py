"""JSONPath, also as people write it: without `$.`, and with names such as `@id` and `dc:title` unquoted."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING, Any

import msgspec

from haywain.decoding import REPAIR, REPAIR_MARK, decode
from haywain.errors import Refused, Unreadable

if TYPE_CHECKING:
    from jsonpath import JSONPathEnvironment

encode_exactly = msgspec.json.Encoder(decimal_format="number").encode
decode_exactly = msgspec.json.Decoder(float_hook=Decimal).decode  # for what we have stored
_PLAIN_STEP = re.compile(r"""\[(?:"([^"\\]*)"|'([^'\\]*)')\]""")
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?").fullmatch
_STEP = re.compile(
    r"""(?P<dots>\.{0,2})(?:(?P<brackets>\[(?:'[^']*'|"[^"]*"|\[[^][]*\]|[^]['"])*+\])|(?P<name>[^][./()|=$]+))"""
)
_NAME = re.compile(
    r"""(?<=[\w@$\]])\[\s*(?:'([^']*)'|"([^"]*)")\s*\]|'[^']*'|"[^"]*"|=~\s*/.*?/|\.([^\W\d][\w-]*)"""
)


@cache
def compile_jsonpath(expression: str) -> Callable[[Any], list[Any]]:
    """Gives a function that finds all matches. Raises ValueError."""
    names, rest = leading_names(expression)
    if not rest:  # the library is many times slower, and an id is looked up in every record
        return lambda value: _members(value, names)
    import jsonpath

    with suppress(jsonpath.JSONPathError):
        if expression.startswith("$"):
            return _environment().compile(expression).findall
    try:
        return _environment().compile(_standard(expression)).findall
    except jsonpath.JSONPathError as error:
        raise ValueError(str(error).splitlines()[0]) from None


@cache
def _environment() -> "JSONPathEnvironment":
    import jsonpath

    class Lenient(jsonpath.JSONPathEnvironment):
        def compare(self, left: object, operator: str, right: object) -> bool:
            if operator not in ("in", "contains", "&&", "||"):
                left, right = _like(right, left), _like(left, right)
            return super().compare(left, operator, right)

    return Lenient()


def _like(other: object, value: object) -> object:
    """Services write one flag or number now with quotes and now without, and a filter must hold for both."""
    if type(other) is bool and type(value) in (str, int):
        return _FLAGS.get(str(value).strip().lower(), value)
    if type(other) in (int, float, Decimal) and type(value) is str and _NUMBER(value):
        return float(value) if type(other) is float else Decimal(value)
    return value


@cache
def fault_in(expression: str) -> str | None:
    try:
        compile_jsonpath(expression)
    except ValueError as error:
        return str(error)
    return None


def leading_names(expression: str) -> tuple[list[str], str]:
    """The member names with which it starts, and the rest of it."""
    try:
        rest, names = _standard(expression)[1:], []
    except ValueError:
        return [], expression
    while step := _PLAIN_STEP.match(rest):
        names.append(step[1] or step[2] or "")
        rest = rest[step.end() :]
    return names, rest


class _Repeated(list[Any]):
    pass


class JsonObject(dict[str, Any]):
    """Keeps every value of a repeated key, in an array."""

    def __setitem__(self, key: str, value: Any) -> None:
        if (held := self.setdefault(key, value)) is value:
            return
        if type(held) is _Repeated:
            held.append(value)
        else:
            super().__setitem__(key, _Repeated([held, value]))

    @classmethod
    def of(cls, pairs: list[tuple[str, Any]]) -> "JsonObject":
        members = cls()
        for key, value in pairs:
            members[key] = value
        return members


def parse_plain(data: bytes) -> Any:
    """The fast way. None unless it is valid JSON in UTF-8 that repeats no key."""
    with suppress(ValueError, msgspec.DecodeError, RecursionError):
        value = decode_exactly(data)
        if _count_keys(data) <= _count_keys(encode_exactly(value)):
            return value
    return None


def _count_keys(data: bytes) -> int:
    return data.count(b'":') + data.count(b'" :')


def repairs_of(data: bytes) -> list[str] | None:
    """What `parse_exactly` does to a document that names no charset."""
    try:
        data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        return ["read bytes that are not UTF-8 as Windows-1252"]
    return None


def parse_exactly(data: bytes, charset: str | None = None) -> Any:
    """Numbers keep all their digits, and repeated keys all their values. Raises Unreadable."""
    if (value := parse_plain(data)) is not None:
        return value
    try:
        return json.loads(
            decode(data, charset, default="utf-8", errors=REPAIR).replace(REPAIR_MARK, ""),
            parse_float=Decimal,
            parse_constant=lambda name: None,
            object_pairs_hook=JsonObject.of,
            strict=False,
        )
    except RecursionError:
        raise Refused("is nested too deeply to be a list of records") from None
    except ValueError as error:
        is_page = data.lstrip()[:1] == b"<"
        raise Unreadable("is HTML or XML, not JSON" if is_page else f"is not valid JSON: {error}") from None


def records_in(value: Any, expression: str | None) -> list[Any] | None:
    """A selected array stands for its members. None where there is no such list, not even an empty one."""
    names, rest = leading_names(expression or "$")
    found = _members(value, names)
    if not found or not isinstance(found[0], list | dict):
        return None
    if rest and not (rest == "[*]" and isinstance(found[0], list)):
        is_empty, found = not found[0], compile_jsonpath(expression or "$")(value)
        if not (found or (names and is_empty) or rest.startswith("[?")):
            return None
    return [one for match in found for one in (match if isinstance(match, list) else [match])]


@cache
def without_filters(expression: str) -> str:
    """The selector of the whole list from which this one picks."""
    return _STEP.sub(
        lambda step: f"{step['dots']}[*]" if (step["brackets"] or "").startswith("[?") else step[0],
        expression,
    )


def names_in(expression: str) -> Iterator[str]:
    """Those of the members that it asks for after a dot or in brackets."""
    return (found[found.lastindex] for found in _NAME.finditer(expression) if found.lastindex)


def texts(found: Any) -> Iterator[str]:
    match found:
        case str():
            yield found
        case list():
            for value in found:
                yield from texts(value)
        case {"@value": value} | {"@id": value} | {"id": value}:
            yield from texts(value)
        case dict():  # a language map, most often
            yield from texts(list(found.values()))
        case float() if found.is_integer():
            yield str(int(found))
        case bool() | int() | float() | Decimal():
            yield encode_exactly(found).decode()


def first_text(value: Any, expression: str) -> str | None:
    found = compile_jsonpath(expression)(value)
    if found and type(found[0]) is str and (text := found[0].strip()):
        return text
    members = (one for match in found for one in (match if isinstance(match, list) else [match]))
    # In {"type": "isbn", "value": "978…"}, the type is not the value.
    values = [one.get("value", one) if isinstance(one, dict) and "type" in one else one for one in members]
    return next(filter(None, map(str.strip, texts(values))), None)


def _members(value: Any, names: list[str]) -> list[Any]:
    """A name may have dots of its own, as @odata.nextLink has."""
    if not names:
        return [value]
    if len(names) == 1:  # the usual case
        return [value[names[0]]] if isinstance(value, dict) and names[0] in value else []
    for length in range(1, len(names) + 1) if isinstance(value, dict) else ():
        if (name := ".".join(names[:length])) in value and (found := _members(value[name], names[length:])):
            return found
    return []


def _standard(expression: str) -> str:
    steps, place = ["$"], int(expression.startswith("$"))
    while place < len(expression):
        if not (step := _STEP.match(expression, place)):
            raise ValueError(f"unexpected '{expression[place : place + 10]}'")
        name = (step["name"] or "").strip()
        selector = step["brackets"] or f"[{name if name == '*' else json.dumps(name, ensure_ascii=False)}]"
        steps.append(f"..{selector}" if step["dots"] == ".." else selector)
        place = step.end()
    return "".join(steps)
