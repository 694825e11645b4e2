"""The keys of an OAI-PMH source."""

import re
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import msgspec

from haywain.config.source import Source
from haywain.metadata.dates import literal_date
from nodes.sources.oai.datestamps import datestamp, moment, within

_ARGUMENTS = {"verb", "metadataPrefix", "set", "from", "until", "identifier", "resumptionToken"}


class OaiSource(Source, kw_only=True):
    metadata_prefix: str = ""
    set: list[str] = []
    start: str | None = msgspec.field(default=None, name="from")
    until: str | None = None
    check_list_size: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.url) > 1:
            raise ValueError("an oai source takes one 'url'; make a source of each")
        pasted = self._take_arguments_from_url() if self.url else {}
        self.metadata_prefix = self.metadata_prefix or pasted.get("metadataPrefix", "oai_dc")
        self.set = list(dict.fromkeys(filter(None, self.set or [pasted.get("set", "")])))
        self.start = _as_datestamp("from", self.start or pasted.get("from"))
        self.until = _as_datestamp("until", self.until or pasted.get("until"))
        if self.start and self.until and self.start[: len(self.until)] > self.until:
            raise ValueError("'from' is later than 'until'")

    def origin(self) -> list[Any]:
        return [*super().origin(), self.metadata_prefix, self.set, self.start, self.until]

    def covers(self, origin: list[Any]) -> bool:
        """Sets and dates are judged for each record, by `has_given_up`."""
        return len(origin) == len(now := self.origin()) and super().covers([*origin[:-3], *now[-3:]])

    def replaces(self, origin: list[Any]) -> bool:
        """Another format changes every record, and deletes none."""
        return super().replaces([*origin[:3], self.metadata_prefix, *origin[4:]])

    def has_other_format(self, origin: list[Any]) -> bool:
        return origin[3:4] != [self.metadata_prefix]

    def has_given_up(self, origin: list[Any], datestamp: str | None, fields: dict[str, Any]) -> bool:
        sets = origin[-3]
        has_sets = not self.set or (sets and all(is_in([name], self.set) for name in sets))
        specs = fields.get("set_spec", [])
        # A header that names none of the earlier sets does not show that it came from one that was dropped.
        may_be_in = any(is_in([name], self.set) for name in sets) and not is_in(specs, sets)
        is_in_sets = has_sets or may_be_in or is_in(specs, self.set)
        return not is_in_sets or bool(datestamp and not within(datestamp, self.start, self.until))

    def _take_arguments_from_url(self) -> dict[str, str]:
        """People paste whole requests."""
        parts = urlsplit(self.url[0])
        query = parse_qsl(parts.query, keep_blank_values=True)
        if pasted := {key: value for key, value in query if key in _ARGUMENTS}:
            parts = parts._replace(query=urlencode([pair for pair in query if pair[0] not in pasted]))
        self.url = [parts._replace(fragment="").geturl()]
        return pasted


def is_in(specs: list[str], wanted: list[str]) -> bool:
    """A set holds the sets below it."""
    return any(f"{spec}:".startswith(f"{name}:") for spec in specs for name in wanted)


def _as_datestamp(key: str, text: str | None) -> str | None:
    if not text:
        return None
    if not (when := moment(text) or moment(literal_date(text))):
        raise ValueError(f"'{key}' must be one clear day or time, such as 2024-03-31, not '{text}'")
    return datestamp(when, seconds=bool(re.search(r"\d:\d\d", text)))
