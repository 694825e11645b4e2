"""Whether a MARC record says that it is deleted, however it has reached us."""

import re
from contextlib import suppress

from haywain import xml
from haywain.errors import Unreadable

_MAY_BE = re.compile(rb"leader(?:\s[^<>]*)?>[^<]{5}d").search
_ENVELOPES = {"record", "metadata", "recordData", "collection"}


def is_deleted(raw: bytes) -> bool:
    """For ISO 2709 or MARCXML. A MARC record that another format quotes says nothing about that one."""
    if raw[:5].isdigit():
        return raw[5:6] == b"d"
    with suppress(Unreadable):
        if _MAY_BE(raw) and (leader := xml.read(raw).root.find(".//{*}leader")) is not None:
            is_own = _ENVELOPES.issuperset(map(xml.local_name, leader.iterancestors()))
            return is_own and bool(re.fullmatch(r"[\d ]{5}d.{14,18}", leader.text or ""))
    return False
