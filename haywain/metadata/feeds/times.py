"""The times in a feed, as text that sorts, and their zones."""

import re
from datetime import UTC, datetime

from haywain.metadata.dates import literal_date

# RFC 822 gives CST, EST and PST to North America, but China, Australia and others use them too.
OWN_ZONES = "own_zones"  # in an item's context: its feed's language, if that is of such a country
has_own_zones = re.compile(r"zh\b|\w+[-_](?:au|cn|cu|ph|pk|tw)\b", re.IGNORECASE).match


def without_shared_zone(text: str) -> str:
    return re.sub(r" [CEP]ST\b(?![+-])", "", text)


def sortable_time(text: str) -> str:
    """In UTC and without its zone, as in 2024-03-31T12:00:00. Empty where the text names no day."""
    if text[19:] in ("Z", "+00:00") and text[10] == "T":  # as nearly all Atom has it
        return text[:19]
    time = _parse(text) or _parse(literal_date(text) or "")
    return time.isoformat().removesuffix("+00:00") if time else ""


def _parse(text: str) -> datetime | None:
    try:
        time = datetime.fromisoformat(text)
        return time.astimezone(UTC) if time.tzinfo else time
    except (ValueError, OverflowError):
        return None
