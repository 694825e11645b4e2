"""The keys of a feed."""

import msgspec

from haywain.config.source import Source


class FeedSource(Source, kw_only=True):
    collections: list[str] = msgspec.field(default_factory=lambda: ["ir:citationCollection"])
    model: str | None = "ir:citationCModel"
    paged: bool | None = None  # unset, the feed itself tells
