"""Splits JSON and JSON Lines into records."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import IO, Any

import ijson
from xxhash import xxh3_64_hexdigest

from haywain import jsonpaths
from haywain.batch import JSON, Batch, Item
from haywain.decoding import choose_encoding, decode
from haywain.errors import Refused, Unreadable
from haywain.http.client import MAX_BYTES
from haywain.jsonpaths import JsonObject, encode_exactly, first_text, parse_exactly
from haywain.run import Run
from nodes.extract.clues import remark_among
from nodes.extract.documents import STREAM_FROM, Document, Format, NoRecords, read_whole, streamed_or_whole
from nodes.extract.filter_names import Misspelt
from nodes.extract.left_out import marks_of
from nodes.extract.paging import read_envelope
from nodes.extract.records import read_records
from nodes.extract.service_errors import check_json
from nodes.sources.json import nesting
from nodes.sources.json.settings import JsonSource
from nodes.sources.json.shapes import clues_in, likely_list

LINE_SUFFIXES = (".jsonl", ".ndjson")

_ID_KEYS = ("id", "@id", "identifier", "_id", "ID", "Id")
_ACCEPT = "application/json, application/ld+json, */*;q=0.1"
_BOM = b"\xef\xbb\xbf"
_EACH = re.compile(r"$|\[\*\]|\[\?").match  # what may follow a selector's names, if it is to be streamed


def read_json(run: Run[JsonSource]) -> Iterator[Batch]:
    return read_records(run, Format(split, (".json", ".jsonld", *LINE_SUFFIXES), _ACCEPT, _value_of))


def split(document: Document, run: Run[JsonSource]) -> Iterator[Item]:
    source, document.left_out, document.nested = run.source, [], 0
    with document.open() as file:
        start = file.read(STREAM_FROM)
        file.seek(0)
        if (encoding := choose_encoding(start, document.charset, default="utf-8")) != "utf-8":
            start = decode(read_whole(file, "save it in UTF-8"), encoding, errors="strict").encode()
            file = io.BytesIO(start)
        file.seek(len(_BOM) if start.startswith(_BOM) else 0)
        if document.suffix in LINE_SUFFIXES or has_lines(start):
            read_envelope(document, source, lambda selector: None)
            yield from _lines(file, source, document)
        elif len(start) < STREAM_FROM or source.is_paged:
            yield from _whole(document, source, read_whole(file, "ask for smaller pages"))
        else:
            yield from streamed_or_whole(
                file, partial(_stream, document, source), partial(_whole, document, source)
            )


def has_lines(start: bytes) -> bool:
    """Whether it starts with a whole value on one line, which more follows."""
    first, _, rest = start.removeprefix(_BOM).lstrip().partition(b"\n")
    with suppress(Unreadable):
        return bool(rest.strip()) and parse_exactly(first) is not None
    return False


def _whole(document: Document, source: JsonSource, data: bytes) -> Iterator[Item]:
    value = parse_exactly(data)
    records = jsonpaths.records_in(value, source.records)
    is_lone = bool(records) and records is not None and records[0] is value
    check_json(value, is_record=is_lone)
    read_envelope(document, source, partial(_text_at, value))
    own = _own_parts(document, value, records or [], source, source.records)
    if document.left_out:
        records = records or []
    if records is None and document.total == 0:
        records = []
    if records is None or (is_lone and not source.records):
        likely, begins = likely_list(value), " ".join(data[:100].decode(errors="ignore").split())
        remedy = (
            f'set `records: "{likely[0]}"`' if likely else f"correct that key, unless {begins} is an error"
        )
        if records is None:
            raise NoRecords(f"has no list at `records: {source.records or '$'}`; {remedy}")
        if likely and not _id_of(value, source):
            raise NoRecords(f"is not itself a record with an id; if its records are in a list, {remedy}")
        if likely and {"id", "@id"} & value.keys():
            raise NoRecords(f'may be one record or a list; {remedy}, or `records: "$"` if it is one')
    document.shape = "list"
    document.remark = None if records or document.left_out else remark_among(clues_in(value))
    if not is_lone:
        document.clues = [one for one in clues_in(value) if not _is_within_records(one.selector, source)]
    repairs = jsonpaths.repairs_of(data)
    return (_item(record, source, repairs=repairs) for record in own)


def _text_at(value: Any, selector: str) -> str | None:
    return first_text(value, selector) or ("" if jsonpaths.compile_jsonpath(selector)(value) else None)


def _is_within_records(selector: str, source: JsonSource) -> bool:
    """Records may be the members of an object, and their values say nothing about the list."""
    names, rest = jsonpaths.leading_names(source.records or "$")
    return not rest.startswith("..") and jsonpaths.leading_names(selector)[0][: len(names)] == names


def _own_parts(
    document: Document, value: Any, records: list[Any], source: JsonSource, selector: str | None
) -> list[Any]:
    """The records, each without those within it. Notes in the document what a filter rejects."""
    selector, rejected = selector or "", []
    if (whole := jsonpaths.without_filters(selector)) != selector:
        document.check_names(value)
        taken = set(map(id, records))
        rejected = [one for one in jsonpaths.records_in(value, whole) or [] if id(one) not in taken]
    if not nesting.may_nest(whole):
        listed, own = rejected, records
    else:
        selection = nesting.Selection(records, rejected, selector)
        listed, own, rejected = selection.left_out, selection.taken, selection.rejected
        document.nested += selection.nested

    def key(record: Any) -> str:
        return _id_of(record, source) or xxh3_64_hexdigest(ascii(record).encode())

    document.left_out += map(key, listed)
    document.marks += (mark for one in rejected for mark in marks_of(key(one), one, source.records))
    return own


def _lines(file: IO[bytes], source: JsonSource, document: Document) -> Iterator[Item]:
    """Each line is a document of its own, so a damaged one fails alone."""
    is_plain = source.records in (None, "$", "$[*]")
    names: set[str] = set()  # of the first record's members
    for number, line in enumerate(iter(partial(file.readline, MAX_BYTES), b""), 1):
        if len(line) == MAX_BYTES:
            raise Refused(f"has a line that is longer than the limit of {MAX_BYTES // 10**6} MB; split it")
        if not (line := line.strip()):
            continue
        try:
            if is_plain and type(value := jsonpaths.parse_plain(line)) is dict:
                names = names or set(value)
                if not value.keys() <= names:  # a stream that breaks off may end in an error message
                    check_json(value, is_record=True)
                yield _item(value, source, line)
                continue
            value, repairs = parse_exactly(line), jsonpaths.repairs_of(line)
            if is_plain and type(value) is not list:
                yield _item(value, source, repairs=repairs)
            elif (records := jsonpaths.records_in(value, source.records)) is None:
                raise Unreadable(f"has no list at `records: {source.records}`")
            else:
                own = _own_parts(document, value, records, source, source.records)
                yield from (_item(record, source, repairs=repairs) for record in own)
        except Misspelt:
            raise
        except Unreadable as error:
            yield Item("", reason="UNREADABLE", detail=f"Line {number:,} {error}; correct that line.")


def _stream(document: Document, source: JsonSource, file: IO[bytes]) -> Iterator[Item]:
    names, rest = jsonpaths.leading_names(source.records or "$")
    if not _EACH(rest):
        raise Unreadable("can be streamed only with a selector such as `$.results[*]`")
    start, count = file.tell(), 0
    try:
        for member in ijson.items(_DepthGuard(file), ".".join([*names, "item"]), map_type=JsonObject):
            count += 1
            records = [member] if rest in ("", "[*]") else jsonpaths.records_in([member], f"${rest}") or []
            if rest not in ("", "[*]"):
                records = _own_parts(document, [member], records, source, f"${rest}")
            yield from (_item(record, source) for record in records)
        if not count and rest == "[*]":
            file.seek(start)
            for _, member in ijson.kvitems(_DepthGuard(file), ".".join(names), map_type=JsonObject):
                count += 1
                yield _item(member, source)
        file.seek(start)
        envelope = _envelope(file, ".".join(names) + ".") if names else {}
    except (ijson.JSONError, UnicodeDecodeError, RecursionError) as error:
        raise Unreadable(f"is not valid JSON: {str(error).splitlines()[0].strip(' .')}") from None
    check_json(envelope)
    if not count:
        raise Unreadable(f"has no list at `records: {source.records or '$'}`")
    read_envelope(document, source, partial(_text_at, envelope))
    document.clues = list(clues_in(envelope))


def _envelope(file: IO[bytes], records: str) -> dict[str, Any]:
    """The first value at each path outside the records. An array becomes an object with the member `item`."""
    values: dict[str, Any] = {}
    for path, event, value in ijson.parse(_DepthGuard(file)):
        if value is not None and event != "map_key" and not path.startswith(records) and len(values) < 10_000:
            values.setdefault(path, value)
    envelope: dict[str, Any] = {}
    for path, value in values.items():
        holder, (*outer, name) = envelope, path.split(".")
        for step in outer:
            holder = inner if isinstance(inner := holder.setdefault(step, {}), dict) else {}
        holder[name] = value
    return envelope


class _DepthGuard:
    """ijson's memory grows with the square of the depth, so brackets are counted before it gets them."""

    BLOCK, MAX_DEPTH = 8192, 1000
    SLACK = 8  # for each block, since text may have brackets that are never closed

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._depth = file, 0

    def read(self, size: int) -> bytes:
        block = self._file.read(min(size, self.BLOCK))
        opened = block.count(b"[") + block.count(b"{") - block.count(b"]") - block.count(b"}")
        self._depth = max(0, self._depth + opened - self.SLACK)
        if self._depth > self.MAX_DEPTH:
            raise Refused("is nested too deeply to be a list of records")
        return block


def _item(
    record: Any, source: JsonSource, raw: bytes | None = None, repairs: list[str] | None = None
) -> Item:
    if not (isinstance(record, dict) or source.detail):
        detail = "It is not a JSON object; correct `records`, or add `detail` if it is an id or a link."
        return Item("", reason="UNREADABLE", detail=detail)
    try:
        raw, id = raw or encode_exactly(record), _id_of(record, source)
        id.encode()
    except UnicodeEncodeError:
        return Item(
            "", reason="UNREADABLE", detail="It holds half of a Unicode character; tell its provider."
        )
    if id:
        return Item(id, raw, media_type=JSON, repairs=repairs if repairs and not raw.isascii() else None)
    has = f"; it has {', '.join(list(record)[:10])}" if isinstance(record, dict) and record else ""
    return Item(
        "", detail=f"It has no id at `id: {source.id or 'id'}`{has}. Give it one, or correct that key."
    )


def _id_of(record: Any, source: JsonSource) -> str:
    if type(record) in (str, int, Decimal):
        return str(record).strip()
    if source.id:
        return first_text(record, source.id) or ""
    key = next((key for key in _ID_KEYS if key in record), None) if isinstance(record, dict) else None
    return (key and first_text(record, key)) or ""


def _value_of(item: Item, selector: str, source: JsonSource) -> str | None:
    return first_text(jsonpaths.decode_exactly(item.raw or b""), selector)
