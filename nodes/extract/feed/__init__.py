"""RSS and Atom. A feed shows only its latest items, so one that leaves it is not deleted."""

from nodes.extract.feed.pages import read_feed
from nodes.extract.feed.settings import FeedSource

__all__ = ["FeedSource", "read_feed"]
