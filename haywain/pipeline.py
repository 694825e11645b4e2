"""A source type."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from haywain.config.source import Source

if TYPE_CHECKING:
    from bonobo import Graph


@dataclass(frozen=True)
class Pipeline:
    graph: "Graph"
    settings: type[Source] = Source  # the keys that it takes in sources.yaml
    media_types: tuple[str, ...] = ("application/xml", "text/xml")  # that may be pushed to it
