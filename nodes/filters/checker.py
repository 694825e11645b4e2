"""Gives a record's common record and findings, and says whether it is withheld."""

from typing import NamedTuple

import msgspec
from msgspec.structs import astuple

from haywain.config.source import Source
from haywain.metadata.common import MAYBE_PLACE, Common, CommonMapper, Unplaced
from haywain.record import Finding, Record
from nodes.filters.checks import compile_rules, is_filled, tested_keys

INACTIVE = Finding("inactive", "It is marked as inactive, so it is not published.")


class Checked(NamedTuple):
    common: Common
    findings: list[Finding]
    unplaced: Unplaced
    is_withheld: bool


class Checker:
    """Makes the common records of one source, and checks them against its rules."""

    def __init__(self, source: Source) -> None:
        self._map, self._checks = mapper_of(source), compile_rules(source.rules)
        self._withholds = source.withholds

    def __call__(self, record: Record) -> Checked:
        common, unplaced = self._map(record)
        findings = list(record.findings)
        for check in self._checks:
            findings += check(common, unplaced) or ()
        unplaced = unplaced and [one for one in unplaced if one[0] != MAYBE_PLACE]
        if record.inactive:
            return Checked(common, [*findings, INACTIVE], unplaced, True)
        return Checked(common, findings, unplaced, self._withholds and bool(findings))


def is_mended(was: Checked, now: Checked) -> bool:
    """Whether a withheld record passes for having its gaps filled. Any other change may only evade a rule."""
    pairs = zip(astuple(was.common), astuple(now.common), strict=True)
    has_lost_value = any(old and not new for old, new in pairs)
    return not has_lost_value and all(is_filled(one.rule, now.common) for one in was.findings)


def mapper_of(source: Source) -> CommonMapper:
    return CommonMapper(
        source.name,
        source.provider,
        source.mods,
        msgspec.to_builtins(source.vocabulary or {}),
        tested_keys=tested_keys(source.rules),
    )
