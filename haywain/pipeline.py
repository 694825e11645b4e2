"""A source type."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from haywain.config.source import Source

if TYPE_CHECKING:
    from bonobo import Graph

    from haywain.batch import Item
    from haywain.http.client import Client
    from haywain.http.response import Response
    from haywain.run import Run


class Link(NamedTuple):
    """On a web page."""

    url: str
    hints: str  # its rel, type, title and text, in lower case


@dataclass
class Offer:
    """A source that `haywain add` has found."""

    what: str  # completes "Found ..."
    keys: dict[str, Any]  # of its entry in sources.yaml, but for `type`
    choices: dict[str, dict[str, str]] = field(default_factory=dict)  # for a key, its values and their names


@dataclass(frozen=True)
class Detector:
    """How `haywain add` knows a source of one type."""

    # Given a URL and its answer, gunzipped. For a file it is a file: URL, which later becomes `path`.
    recognise: "Callable[[str, Response, Client], Offer | None]"
    # Where to look next, given a page's URL and links.
    leads: Callable[[str, list[Link]], Iterable[str]] = lambda url, links: ()
    is_generic: bool = False  # it takes any document of its syntax, so it is asked after the others


@dataclass(frozen=True)
class Pipeline:
    graph: "Graph"
    settings: type[Source] = Source  # the keys that it takes in sources.yaml
    media_types: tuple[str, ...] = ("application/xml", "text/xml")  # that may be pushed to it
    detector: Detector | None = None
    # Gets one record from a source's server by its id, where it can, so that a preview need not search.
    fetch_one: "Callable[[Run[Any], str], Item | None] | None" = None
    exports: "tuple[Callable[[Run[Any]], None], ...]" = ()  # written for every source of this type
