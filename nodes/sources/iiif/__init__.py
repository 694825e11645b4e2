"""IIIF Presentation 2 and 3: `read_collection` lists the manifests, and `fetch_manifests` gets them."""

from nodes.sources.iiif.fetch import fetch_manifests
from nodes.sources.iiif.settings import IiifSource
from nodes.sources.iiif.start import read_collection

__all__ = ["IiifSource", "fetch_manifests", "read_collection"]
