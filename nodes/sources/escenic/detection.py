"""Knowing an Escenic export."""

from haywain import xml
from haywain.http.client import Client
from haywain.http.response import Response
from haywain.pipeline import Detector, Offer


def recognise(url: str, response: Response, http: Client) -> Offer | None:
    root = xml.read_beginning(response.body) if url.startswith("file:") else None
    is_export = root is not None and xml.local_name(root) == "escenic"
    return Offer("an Escenic export", {"url": url}) if is_export else None


detector = Detector(recognise)
