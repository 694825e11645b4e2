"""The keys of a IIIF source."""

from typing import Annotated

from msgspec import Meta

from haywain.config.source import Source


class IiifSource(Source, kw_only=True):
    page_size: Annotated[int, Meta(ge=1, le=1_000_000)] = 100

    def __post_init__(self) -> None:
        super().__post_init__()
        if any("{limit}" in url and "{offset}" not in url for url in self.url):
            raise ValueError("'url' has {limit} but no {offset}, so only one page could be read; add it")
