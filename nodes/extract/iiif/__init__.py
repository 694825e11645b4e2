"""IIIF Presentation 2 and 3: `read_collection` lists the manifests, and `fetch_manifests` gets them."""

from nodes.extract.iiif.fetch import fetch_manifests
from nodes.extract.iiif.settings import IiifSource
from nodes.extract.iiif.start import read_collection

__all__ = ["IiifSource", "fetch_manifests", "read_collection"]
