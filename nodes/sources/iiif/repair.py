"""Mends the stray characters that make a provider's JSON invalid, and nothing else."""

import json
import re

_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def repair(data: bytes) -> tuple[bytes, list[str]] | None:
    """The document as valid JSON, with a note of what was mended. None where more than that is wrong."""
    text, strays = _STRAY_BYTE.subn(_as_windows_1252, data.decode("utf-8-sig", "surrogateescape"))
    try:
        text = json.dumps(json.loads(text, strict=False), ensure_ascii=False, allow_nan=False)
    except (ValueError, RecursionError):
        return None
    note = (
        "read bytes that are not UTF-8 as Windows-1252" if strays else "mended a character that JSON forbids"
    )
    return _HALF_CHARACTER.sub("\ufffd", text).encode(), [note]


def _as_windows_1252(stray: re.Match[str]) -> str:
    return stray[0].encode("utf-8", "surrogateescape").decode("cp1252", "replace")
