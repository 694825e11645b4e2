"""Keeps a source's published view up to date, and gives the common records of any source."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import Any, NamedTuple

import msgspec
from xxhash import xxh3_64_hexdigest

from haywain.code_digest import metadata_code
from haywain.config.common import Vocabulary
from haywain.config.source import Source
from haywain.errors import Faults
from haywain.ledger.ledger import Ledger
from haywain.ledger.published import Position, Published, Stored
from haywain.ledger.queries import CHUNK
from haywain.metadata.common import (
    Common,
    CommonMapper,
    Unplaced,
    decode_common,
    encode_common,
    vocabulary_faults,
)
from haywain.record import Finding, Record, decode
from haywain.result import Stage
from haywain.run import Run
from nodes.load.rules import compile_rules, withholds

HAS_FINDINGS = "transforms add findings"  # a note

_LIBRARIES = ("babel", "iso639-lang", "python-stdnum")
_NOT_LIVE = Stored(None, None, None, None)
_decode_findings = msgspec.json.Decoder(list[Finding]).decode
_decode_unplaced = msgspec.json.Decoder(Unplaced).decode


class Checked(NamedTuple):
    common: Common
    findings: list[Finding]
    unplaced: Unplaced
    is_withheld: bool


class Checker:
    """Makes the common records of one source, and checks them against its rules."""

    def __init__(self, source: Source) -> None:
        vocabulary = msgspec.to_builtins(source.vocabulary or {})
        self._map = CommonMapper(source.name, source.provider, source.mods, vocabulary)
        self._checks = compile_rules(source.rules)
        self._withholds = withholds(source.rules)

    def __call__(self, record: Record) -> Checked:
        common, unplaced = self._map(record)
        findings = list(record.findings)
        for check in self._checks:
            findings += check(common) or ()
        return Checked(common, findings, unplaced, self._withholds and bool(findings))


def check_vocabulary(vocabulary: Vocabulary) -> None:
    Faults(vocabulary_faults(msgspec.to_builtins(vocabulary))).raise_any()


def has_view(run: Run[Any]) -> bool:
    """Whether anything asks for the view. Otherwise it is not kept, and costs nothing."""
    source = run.source
    return bool("common" in source.load or source.rules or source.publish or run.ledger.note(HAS_FINDINGS))


def update_view(run: Run[Any]) -> None:
    """Under the publish lock. Other code or config starts it over, but renumbers only what differs."""
    if not has_view(run):
        return
    ledger, view, settings = run.ledger, Published(run.ledger), _settings(run.source)
    position, check, code = view.position, Checker(run.source), metadata_code().encode()
    if position.settings != settings or run.options.full:
        position = Position(settings)
    run.result.stage = stage = Stage("Common records", None)
    while (due := ledger.outputs_after(position.revision, position.key, CHUNK)) or position != view.position:
        run.check_cancelled()
        rows = [
            (key, _stored(check(decode(line, xml)), version.encode() + code) if version else _NOT_LIVE)
            for _, key, version, line, xml in due
        ]
        position = Position(settings, *due[-1][:2]) if due else position
        with ledger.deferred_commit(delay=1):
            view.save(rows, position)
        stage.done += len(rows)
    run.result.stage = None
    view.note_time()


def common_records(ledger: Ledger, source: Source, *, with_findings: bool = False) -> Iterator[Checked]:
    """Of every live record, withheld or not, in order of id. `with_findings` leaves out those with none."""
    if not (view := Published(ledger)).is_current(_settings(source)):
        checked = map(Checker(source), ledger.live_records())
        yield from (one for one in checked if one.findings or not with_findings)
        return
    for rows in view.live(with_findings=with_findings):
        for digest, findings, unplaced, line in rows:
            yield Checked(
                decode_common(line or b""),
                _decode_findings(findings) if findings else [],
                _decode_unplaced(unplaced) if unplaced else [],
                digest is None,
            )


def common_lines(ledger: Ledger, source: Source) -> Iterator[bytes]:
    """What common.jsonl holds, or would, in pieces that each end with a line."""
    if (view := Published(ledger)).is_current(_settings(source)):
        return view.lines()
    records = common_records(ledger, source)
    return (encode_common(one.common) + b"\n" for one in records if not one.is_withheld)


def _stored(checked: Checked, salt: bytes) -> Stored:
    """The salt covers what else is published of the record, such as its MODS."""
    line = encode_common(checked.common)
    return Stored(
        None if checked.is_withheld else xxh3_64_hexdigest(line + salt),
        encode_common(checked.findings) if checked.findings else None,
        encode_common(checked.unplaced) if checked.unplaced else None,
        line,
    )


def _settings(source: Source) -> str:
    """Of all that decides what becomes of a stored record."""
    keys = [source.name, source.provider, source.mods, source.vocabulary, source.rules]
    return xxh3_64_hexdigest(encode_common([metadata_code(), *map(version, _LIBRARIES), keys]))
