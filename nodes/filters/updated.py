"""The filters on an object that has updates."""

from typing import Any

from msgspec.structs import replace

from haywain.ledger.objects import Contribution
from haywain.record import Record
from haywain.run import Run
from nodes.filters.rules import check_filters
from nodes.filters.unpublished import include_of_published

_HEADER = ("objid", "mets_type", "mets_profile")  # an object's METS keeps these, whatever an update has


def check_object(run: Run[Any], base: Contribution, record: Record) -> None:
    """`record` is `base` with its updates. Without a description, an update tells the filters nothing."""
    source = run.source
    if (source.include or source.exclude) and (not base.is_update or record.title):
        header = {name: values for name, values in base.record().fields.items() if name in _HEADER}
        record = replace(record, fields=record.fields | header)
        check_filters(record, include_of_published(source), source.exclude)
