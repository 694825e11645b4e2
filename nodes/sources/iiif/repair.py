"""Mends the stray characters that make a provider's JSON invalid, and nothing else."""

import json
import re

from haywain.decoding import REPAIR, REPAIR_MARK, decode

_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def repair(data: bytes) -> tuple[bytes, list[str]] | None:
    """The document as valid JSON, with a note of what was mended. None where more than that is wrong."""
    text = decode(data, default="utf-8", errors=REPAIR)
    strays, text = REPAIR_MARK in text, text.replace(REPAIR_MARK, "")
    try:
        text = json.dumps(json.loads(text, strict=False), ensure_ascii=False, allow_nan=False)
    except (ValueError, RecursionError):
        return None
    note = (
        "read bytes that are not UTF-8 as Windows-1252" if strays else "mended a character that JSON forbids"
    )
    return _HALF_CHARACTER.sub("\ufffd", text).encode(), [note]
