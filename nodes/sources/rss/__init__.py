"""RSS and Atom. A feed shows only its latest items, so one that leaves it is not deleted."""

from nodes.sources.rss.pages import read_feed
from nodes.sources.rss.settings import FeedSource

__all__ = ["FeedSource", "read_feed"]
