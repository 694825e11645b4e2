"""Error messages that a service sends with status 200, in place of its records or of one of them."""

import re
from collections.abc import Collection
from typing import Any

from haywain import jsonpaths, xml
from haywain.batch import JSON, Item
from haywain.errors import Refused, Unreadable
from haywain.metadata.text import one_line

_ERRORS = ("error", "errors", "exception", "exceptionreport", "fault", "error_message", "errormessage")
_FLAGS, _STATES = ("success", "ok"), ("status", "stat")
_FAILED = ("error", "fail", "failed", "failure", "ko")
_NOTHING = ("", "0", "false", "none", "null", "ok")
_TEMPORARY = ("info:srw/diagnostic/1/1", "info:srw/diagnostic/1/2")
_DELETED = re.compile("_?(is_?)?deleted (true|1|yes)|status deleted").fullmatch
_OF_A_STUB = re.compile(
    r".*(id|identifier|code|status|message|msg|error|errors|exception)|detail|reason|fault|success|ok|type|ur[il]"
).fullmatch
_MAX_STUB = 2_000  # bytes


def check_json(value: Any, *, is_record: bool = False) -> None:
    """Raises Unreadable. With `is_record`, it is no envelope, and may have such a member in its own right."""
    if not isinstance(value, dict) or (is_record and _describes_something(value)):
        return
    for key, said in value.items():
        if key.lower() in (*_ERRORS, *_FLAGS, *_STATES):
            texts = list(jsonpaths.texts([*said.values()] if isinstance(said, dict) else said))
            _check(key.lower(), " ".join(texts), str(value.get("message") or ""))


def check_xml(root: xml.Element, *, is_record: bool = False) -> None:
    """Raises Unreadable, or Refused for a fault in an SRU request."""
    for diagnostic in root.iterfind("{*}diagnostics/{*}diagnostic"):
        is_temporary = (diagnostic.findtext("{*}uri") or "").strip() in _TEMPORARY
        if is_temporary:
            raise Unreadable(f"answers with {describe_diagnostic(diagnostic)}")
        raise Refused(f"answers with {describe_diagnostic(diagnostic)}; correct the request in `url`")
    if (
        is_record
        and _describes_something(set(map(xml.local_name, root)))
        and xml.local_name(root).lower() not in _ERRORS
    ):
        return
    for element in (root, *root[:20], *root[20:][-20:]):
        if (name := xml.local_name(element).lower()) in (*_ERRORS, *_FLAGS, *_STATES):
            _check(name, " ".join([*element.itertext(), element.get("code", ""), element.get("message", "")]))
    for name, value in root.items():
        _check(name.lower(), value)


def unless_stub(item: Item) -> Item:
    """A member of a list may say that its record is deleted, or hold nothing but an id and an error."""
    raw = item.raw or b""
    may_complain = len(raw) < _MAX_STUB and (b"rror" in raw or b"xception" in raw)
    if not (may_complain or b"eleted" in raw):  # the usual case
        return item
    if item.media_type != JSON:
        root = xml.parse(raw)
        parts = [*root.items(), *((xml.local_name(x), " ".join(x.itertext())) for x in root.findall("*"))]
    elif isinstance(value := jsonpaths.decode_exactly(raw), dict):
        parts = [(name, " ".join(jsonpaths.texts(one))) for name, one in value.items()]
    else:
        return item
    said = {name.lower(): one_line(text) for name, text in parts if text.strip()}
    if any(_DELETED(f"{name} {text.lower()}") for name, text in said.items()):
        return Item(item.id, state="deleted")
    try:
        if all(_OF_A_STUB(name) or text == item.id for name, text in said.items()):
            for name, text in said.items():
                _check(name, text)
    except Unreadable as error:
        item = Item(item.id)
        item.set_aside(
            "unfetched", "NOT_A_RECORD", f"It only {error}; run again later, or tell its provider."
        )
    return item


def describe_diagnostic(diagnostic: xml.Element) -> str:
    parts = (one_line(diagnostic.findtext(f"{{*}}{name}") or "") for name in ("message", "details", "uri"))
    return f'the SRU diagnostic "{", ".join(filter(None, parts))[:200]}"'


def _describes_something(names: Collection[str]) -> bool:
    """An error message has few parts."""
    return len(names) > 6 or ("title" in names and not {"detail", "message"} & set(names))


def _check(name: str, text: str, message: str = "") -> None:
    word = (text := " ".join(text.split())).lower()
    if (
        (name in _ERRORS and word not in _NOTHING)
        or (name in _FLAGS and word == "false")
        or (name in _STATES and word in _FAILED)
    ):
        raise Unreadable(f'reports an error: "{one_line(f"{name}: {text} {message}")[:200]}"')
