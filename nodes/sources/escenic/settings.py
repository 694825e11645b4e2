"""The keys of an Escenic source."""

from typing import Literal

from haywain.config.connection import check_url
from haywain.config.source import Source


class EscenicSource(Source, kw_only=True):
    exclude_sections: list[str] = []
    missing_binaries: list[str] = []
    missing_relations: Literal["exclude", "drop"] = "exclude"
    anchors_feed: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.feed_url:
            check_url("anchors_feed", self.feed_url)

    @property
    def feed_url(self) -> str | None:
        return self.anchors_feed if "://" in (self.anchors_feed or "") else None

    def addresses(self) -> list[str]:
        return [*self.url, self.feed_url] if self.feed_url else self.url
