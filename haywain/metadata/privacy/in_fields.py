"""Columns and other fields whose names say that they are private."""

import re
from functools import lru_cache

from haywain.metadata.privacy.in_xml import PRIVATE_NOTE

_NOTE = r"(?:note|comment|remark)s?"
# DSpace hides description.provenance, which names the submitter. Other provenance is an object's history.
_PRIVATE = re.compile(
    rf"(?:^|[\W_])(?:{PRIVATE_NOTE}(?:[\W_]*(?:only|use))*[\W_]*{_NOTE}|{_NOTE}[\W_]*{PRIVATE_NOTE}"
    r"|description[._]provenance)(?![a-z])",
    re.IGNORECASE,
).search


@lru_cache(maxsize=4096)
def private_fields(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(filter(_PRIVATE, names))
