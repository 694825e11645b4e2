"""JSONPath, also as people write it: without `$.`, and with names such as `@id` and `dc:title` unquoted."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

_STEP = re.compile(
    r"""(?P<dots>\.{0,2})(?:(?P<brackets>\[(?:'[^']*'|"[^"]*"|\[[^][]*\]|[^]['"])*+\])|(?P<name>[^][./()|=$]+))"""
)


@cache
def compile_jsonpath(expression: str) -> Callable[[Any], list[Any]]:
    """Gives a function that finds all matches. Raises ValueError."""
    import jsonpath

    with suppress(jsonpath.JSONPathError):
        if expression.startswith("$"):
            return jsonpath.compile(expression).findall
    try:
        return jsonpath.compile(_standard(expression)).findall
    except jsonpath.JSONPathError as error:
        raise ValueError(str(error).splitlines()[0]) from None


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
