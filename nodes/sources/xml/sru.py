"""Search/Retrieve via URL, versions 1.1 to 2.0."""

import re
from urllib.parse import urlsplit

from haywain import xml
from haywain.errors import Unreadable
from nodes.extract.service_errors import describe_diagnostic

ROOT = "searchRetrieveResponse"


def asks_sru(url: str) -> bool:
    """Version 2.0 has no `operation`."""
    signs = r"operation=searchRetrieve|(recordSchema|startRecord|maximumRecords)=|version=2\.0|\bsru\b"
    return bool(re.search(r"[?&]query=", url) and re.search(signs, url, re.IGNORECASE))


def with_paging(url: str) -> str:
    """A pasted request is read from its first record on."""
    if re.search(r"\{(position|offset|page|token)\}", url):
        return url
    parts = urlsplit(url)
    query = [pair for pair in parts.query.split("&") if pair and not pair.startswith("startRecord=")]
    size = [] if "maximumRecords=" in url else ["maximumRecords={limit}"]
    return parts._replace(query="&".join([*query, "startRecord={position}", *size]), fragment="").geturl()


def unpacked(record: xml.Element) -> xml.Element:
    """A server may send a record as escaped text, or a diagnostic in its place. Raises Unreadable."""
    if xml.local_name(record) == "recordData" and not len(record):
        record = xml.read(re.sub(r"^<\?xml[^>]*>", "", (record.text or "").strip()).encode()).root
    for diagnostic in record.iter("{*}diagnostic"):
        if "diagnostic" in str(diagnostic.tag).partition("}")[0]:
            raise Unreadable(f"is {describe_diagnostic(diagnostic)}")
    return record


def stated_id(record: xml.Element) -> str:
    """The one in the envelope around it."""
    wrapper = next(record.iterancestors("{*}record"), None)
    return "" if wrapper is None else (wrapper.findtext("{*}recordIdentifier") or "").strip()
