"""The DOIs, handles and URLs that identify a record, normalised for comparison."""

import re
from functools import lru_cache
from urllib.parse import unquote

from haywain.app.inspection.stored import BriefRecord

# A DOI under `relation` or `references` is another work's.
_OWN_FIELD = re.compile(
    r"(?:(?:dc|dcterms|prism)[._:])?(?:identifiers?(?:[._].+)?|doi|handle|hdl|ur[il]|guid|permalink"
    r"|isshownat|(?:persistent|permanent)_(?:url|link|identifier))(?:@.+)?"
).fullmatch
_IDENTIFIER = re.compile(
    r"""(?:(?:https?://)?(?:dx\.|www\.)?doi\.org/|doi:\s*|info:doi/|urn:doi:|https?://hdl\.handle\.net/)?
        (?P<doi>10\.\d{4,9}(?:/|%2F)\S+)
      | (?:(?:https?://)?hdl\.handle\.net/|hdl:\s*|info:hdl/|https?://[^/\s]+(?:/\w+)?/handle/(?!123456789/))
        (?P<hdl>\d[\w.]*/[^\s?\#]+)\S*
      | https?://(?:www\.)?(?P<host>[^/?\#\s]+)(?P<path>[/?\#]\S+)
    """,
    re.IGNORECASE | re.VERBOSE,
).fullmatch  # 123456789 is the prefix of every DSpace that has registered none
_TRACKING = re.compile(r"(?<=[?&])utm_\w+=[^&#]*&?")


def identifiers(record: BriefRecord) -> set[str]:
    values = {record.id, record.url or ""}
    for name, texts in record.fields.items():
        if _is_own(name):
            values.update(texts)
            if name.endswith(("handle", "hdl")):  # elsewhere a bare handle could be a shelfmark
                values.update([f"hdl:{text}" for text in texts])
    return {_normalised(found) for found in map(_IDENTIFIER, values) if found}


@lru_cache(maxsize=4096)
def _is_own(field: str) -> bool:
    return bool(_OWN_FIELD(field))


def _normalised(found: re.Match[str]) -> str:
    if path := found["path"]:
        path = _TRACKING.sub("", path) if "utm_" in path else path
        return found["host"].lower() + unquote(path).rstrip("/?&")
    return f"{found.lastgroup}:{unquote(found['doi'] or found['hdl']).lower().rstrip('/.')}"
