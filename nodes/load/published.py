"""Keeps a source's published view up to date, and gives the common records of any source."""

from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from itertools import starmap
from shlex import quote
from typing import Any

import msgspec
from xxhash import xxh3_64_hexdigest

from haywain.chunks import chunks
from haywain.code_digest import own_code
from haywain.config.common import Vocabulary
from haywain.config.source import Source
from haywain.config.targets import record_targets_of
from haywain.errors import Faults
from haywain.ledger.ledger import Ledger
from haywain.ledger.published import Position, Published, Stored
from haywain.ledger.queries import CHUNK
from haywain.metadata.common import (
    Unplaced,
    decode_common,
    encode_common,
    vocabulary_faults,
)
from haywain.metadata.rights_agreement import days_to_come, today
from haywain.record import Finding, Output, decode
from haywain.result import Stage
from haywain.run import HAS_FINDINGS, Run
from haywain.workers import Job, in_order
from nodes.filters.checker import Checked, Checker

_LIBRARIES = ("babel", "iso639-lang", "python-stdnum")
_KEYS = "common keys"
_NOT_LIVE = Stored(None, None, None, None)
_decode_findings = msgspec.json.Decoder(list[Finding]).decode
_decode_unplaced = msgspec.json.Decoder(Unplaced).decode


def check_vocabulary(vocabulary: Vocabulary) -> None:
    Faults(vocabulary_faults(msgspec.to_builtins(vocabulary))).raise_any()


def has_view(run: Run[Any]) -> bool:
    """Whether anything asks for the view. Otherwise it is not kept, and costs nothing."""
    source = run.source
    return bool(
        "common" in source.load
        or source.rules
        or source.publish
        or record_targets_of(run.workspace, source)
        or (source.transforms and run.ledger.note(HAS_FINDINGS))
    )


def is_view_current(run: Run[Any]) -> bool:
    return Published(run.ledger).is_current(view_settings(run.source), today())


def describe_outdated(run: Run[Any], count: int) -> str:
    """Such records may hold what an edit was meant to remove, so they go to no index or harvester."""
    return (
        f"{count:,} records are held back, since the present transforms and config did not make them; "
        f"run `haywain run {quote(run.source.name)}`, and mend any that fail."
    )


def update_view(run: Run[Any]) -> None:
    """Under the publish lock. Other code or config starts it over, but renumbers only what differs.

    So does the day on which a licence begins.
    """
    ledger, view, settings, day = run.ledger, Published(run.ledger), view_settings(run.source), today()
    if ledger.note(_KEYS) != (keys := _common_keys(run.source)):
        with ledger.deferred_commit():
            ledger.save_notes({_KEYS: keys})
        ledger.flush()
    if not has_view(run):
        return
    if run.options.full or not view.is_made_with(settings, day):
        with ledger.deferred_commit():
            view.save([], Position(settings), None)
    start, expiry = view.position, view.expiry
    run.result.stage = stage = Stage("Common records", None)
    jobs = (
        (position, Job(_stored, rows, run.source, records=len(rows)))
        for position, rows in changed_chunks(ledger, start)
    )
    for position, stored in in_order(jobs):
        run.check_cancelled()
        expiry = min(filter(None, [expiry, *_starts(stored, day)]), default=None)
        with ledger.deferred_commit(delay=1):
            view.save(stored, position, expiry)
        stage.done += len(stored)
    run.result.stage = None
    ledger.flush()  # no file or index may tell of what the view could still lose


def _starts(stored: list[tuple[int, Stored]], day: str) -> Iterator[str]:
    for unplaced in {one.unplaced for _, one in stored if one.unplaced}:
        yield from licence_starts(_decode_unplaced(unplaced), day)


def licence_starts(unplaced: Unplaced, day: str) -> Iterator[str]:
    """The later days on which the record may get other rights."""
    for key, text in unplaced:
        yield from days_to_come(text, day) if key == "rights" else ()


def has_other_keys(ledger: Ledger, source: Source) -> bool:
    """Whether the last run published under another `provider`, `vocabulary` or `rules`."""
    return ledger.note(_KEYS) not in (None, _common_keys(source))


def _common_keys(source: Source) -> str:
    return xxh3_64_hexdigest(encode_common([source.provider, source.vocabulary, source.rules]))


def changed_chunks(ledger: Ledger, position: Position) -> Iterator[tuple[Position, list[Any]]]:
    """The rows of `Ledger.outputs_after` from a position on, many at a time, with the position after them."""
    while rows := ledger.outputs_after(position.revision, position.key, CHUNK):
        position = Position(position.settings, *rows[-1][:2])
        yield position, rows


def common_records(ledger: Ledger, source: Source, *, with_findings: bool = False) -> Iterator[Checked]:
    """Of every live record, withheld or not, in order of id. `with_findings` leaves out those with none."""
    if not (view := Published(ledger)).is_current(view_settings(source), today()):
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
    if (view := Published(ledger)).is_current(view_settings(source), today()):
        return view.lines()
    jobs = (
        (None, Job(_lines, outputs, source, records=len(outputs)))
        for outputs in chunks(ledger.live_outputs(), CHUNK)
    )
    return (lines for _, lines in in_order(jobs))


def _lines(outputs: list[Output], source: Source) -> bytes:
    checked = map(Checker(source), starmap(decode, outputs))
    return b"".join(encode_common(one.common) + b"\n" for one in checked if not one.is_withheld)


def mapping_settings(source: Source) -> str:
    """A digest of all that decides what the common record of a stored record is."""
    keys = [source.name, source.provider, source.mods, source.vocabulary]
    return xxh3_64_hexdigest(encode_common([_code(), keys]))


def view_settings(source: Source) -> str:
    """Changes with any code or config that could give a record another result."""
    return mapping_settings(source) + xxh3_64_hexdigest(encode_common(source.rules))


@cache
def _code() -> list[str]:
    return [own_code(), *map(version, _LIBRARIES)]


def _stored(rows: list[Any], source: Source) -> list[tuple[int, Stored]]:
    """A digest covers the record's version too, since its MODS and its own fields depend on that."""
    check, stored = Checker(source), []
    for _, key, record_version, line, xml in rows:
        if not record_version:
            stored.append((key, _NOT_LIVE))
            continue
        common, findings, unplaced, is_withheld = check(decode(line, xml))
        line = encode_common(common)
        digest = None if is_withheld else xxh3_64_hexdigest(line + record_version.encode())
        gaps = encode_common(findings) if findings else None, encode_common(unplaced) if unplaced else None
        stored.append((key, Stored(digest, *gaps, line)))
    return stored
