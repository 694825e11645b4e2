"""Finds the fields by which a source's rules, or a table's flag, withhold records."""

from collections.abc import Container, Iterator
from functools import cached_property

from haywain.batch import Item
from haywain.config.source import Source
from haywain.field_names import is_name_of
from haywain.metadata.yes_no import synonyms
from haywain.record import Record
from nodes.filters.checker import Checker
from nodes.filters.checks import has_value, tested_keys
from nodes.filters.rules import any_matches

# The columns by which a table makes a record inactive, each with a value that does so.
FLAGS = {"published": "no", "inactive": "yes"}


def may_have_flag(item: Item) -> bool:
    """Only the rows of a table with a dialect can."""
    return bool(item.context and item.columns and "dialect" in item.context)


class Withholding:
    """Rules name keys of the common record, so each field is tried alone to see which key it fills."""

    def __init__(self, source: Source) -> None:
        self._source, self._tried = source, set[str]()
        self.keys = tested_keys(source.rules) if source.withholds else []

    def fields_of(self, item: Item, record: Record, known: Container[str]) -> Iterator[tuple[str, str]]:
        """Further fields that can withhold, each with its key or flag."""
        for flag in FLAGS if may_have_flag(item) else ():
            if flag not in known and has_column(item, flag):
                yield flag, flag
        for name in sorted(record.fields.keys() - self._tried) if self.keys else ():
            self._tried.add(name)
            if name not in known:
                alone = self._check(Record(record.id, fields={name: record.fields[name]}))
                if key := next(
                    (key for key in self.keys if has_value(key, alone.common, alone.unplaced)), None
                ):
                    yield name, key

    def would_withhold(self, record: Record, name: str, key: str, values: list[str]) -> bool:
        """If the record had these values in that field. Any text would fail `allow` or `match`."""
        if key in FLAGS:
            return any_matches(values, synonyms(FLAGS[key]))
        alone = self._check(Record(record.id, fields={name: values}))
        return any(one.rule == f"forbid {key}" for one in alone.findings) and not alone.unplaced

    @cached_property
    def _check(self) -> Checker:
        return Checker(self._source)


def has_column(item: Item, name: str) -> bool:
    return any(is_name_of(name, column) for column in item.columns)
