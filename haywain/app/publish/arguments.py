"""The arguments of an OAI-PMH request, and the resumption token that stands for them."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated
from urllib.parse import parse_qsl

import msgspec
from xxhash import xxh32_digest

from haywain.metadata.mods_writer.grammar import is_uri
from haywain.xml_repair import FORBIDDEN

SECOND = 10**9  # times are in nanoseconds
NEVER = 2**63 - 1

Arguments = dict[str, str]
Time = Annotated[int, msgspec.Meta(ge=-1, le=NEVER)]

_LIST = {"metadataPrefix"}, {"from", "until", "set", "resumptionToken"}
_VERBS: dict[str, tuple[set[str], set[str]]] = {  # the required arguments, and the optional ones
    "Identify": (set(), set()),
    "ListMetadataFormats": (set(), {"identifier"}),
    "ListSets": (set(), {"resumptionToken"}),
    "GetRecord": ({"identifier", "metadataPrefix"}, set()),
    "ListIdentifiers": _LIST,
    "ListRecords": _LIST,
}
_WORD = r"[A-Za-z0-9_.!~*'()-]+"
_DATE = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\dZ)?", re.ASCII).fullmatch
_SYNTAX = {
    "identifier": is_uri,
    "metadataPrefix": re.compile(_WORD).fullmatch,
    "set": re.compile(f"{_WORD}(:{_WORD})*").fullmatch,
    "from": _DATE,
    "until": _DATE,
}


class OaiError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def read_arguments(query: str) -> Arguments:
    pairs = parse_qsl(query, keep_blank_values=True)
    arguments = dict(pairs)
    if [name for name, _ in pairs].count("verb") != 1 or arguments["verb"] not in _VERBS:
        raise OaiError("badVerb", f"Give one verb: {', '.join(_VERBS)}.")
    if len(arguments) < len(pairs):
        raise OaiError("badArgument", "An argument is given twice.")
    given, (required, optional) = arguments.keys() - {"verb"}, _VERBS[arguments["verb"]]
    if unknown := given - required - optional:
        raise OaiError("badArgument", f"{arguments['verb']} takes no argument '{min(unknown)[:100]}'.")
    if "resumptionToken" in given:
        if len(given) > 1:
            raise OaiError("badArgument", "A resumptionToken takes no other argument.")
    elif missing := required - given:
        raise OaiError("badArgument", f"{arguments['verb']} needs the argument {min(missing)}.")
    for name in given & _SYNTAX.keys():
        if not (value := arguments[name]) or FORBIDDEN.search(value) or not _SYNTAX[name](value):
            raise OaiError("badArgument", f"The value of {name} is not well formed.")
    _range(arguments)
    return arguments


def _range(arguments: Arguments) -> tuple[int, int]:
    """The first time that is asked for, and the first one past the end."""
    start, end = arguments.get("from"), arguments.get("until")
    if start and end and len(start) != len(end):
        raise OaiError("badArgument", "Give from and until both as days, or both with a time.")
    if start and end and start > end:
        raise OaiError("badArgument", "The value of from is later than that of until.")
    return _time(start, 0) if start else 0, _time(end, 1 if "T" in end else 86_400) if end else NEVER


def _time(date: str, seconds_more: int) -> int:
    try:
        seconds = int(datetime.fromisoformat(date).replace(tzinfo=UTC).timestamp())
    except ValueError:
        raise OaiError("badArgument", f"There is no such date as {date}.") from None
    return min(max(0, (seconds + seconds_more) * SECOND), NEVER)


class Position(msgspec.Struct, array_like=True):
    """A list, and the last record of it that was sent. A token is this and a checksum."""

    prefix: str
    set: str | None
    before: Time
    datestamp: Time
    owner: str = ""  # of the records with one datestamp, those of each source come together
    time: Time = -1
    cursor: int = 0
    size: int = 0

    def token(self) -> str:
        packed = msgspec.msgpack.encode(self)
        return urlsafe_b64encode(xxh32_digest(packed) + packed).decode().rstrip("=")


def position_of(arguments: Arguments) -> Position:
    if (token := arguments.get("resumptionToken")) is None:
        start, before = _range(arguments)
        return Position(arguments["metadataPrefix"], arguments.get("set"), before, start)
    with suppress(ValueError):
        position = msgspec.msgpack.decode(urlsafe_b64decode(token + "==")[4:], type=Position)
        if position.token() == token:
            return position
    raise OaiError("badResumptionToken", "This repository has given out no such token.")
