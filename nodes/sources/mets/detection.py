"""Knowing a METS file."""

from haywain import xml
from haywain.http.client import Client
from haywain.http.response import Response
from haywain.metadata.mets import ROOTS
from haywain.pipeline import Detector, Offer


def recognise(url: str, response: Response, http: Client) -> Offer | None:
    root = xml.read_beginning(response.body) if url.startswith("file:") else None
    return Offer("a METS document", {"url": url}) if root is not None and root.tag in ROOTS else None


detector = Detector(recognise)
