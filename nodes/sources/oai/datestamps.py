"""Datestamps are UTC text, to the day or to the second, and so compare as text."""

from datetime import UTC, datetime, timedelta


def moment(text: str | None) -> datetime | None:
    try:
        found = datetime.fromisoformat((text or "").strip().upper())
        return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def datestamp(when: datetime, seconds: bool) -> str:
    return when.isoformat(timespec="seconds")[:19] + "Z" if seconds else when.date().isoformat()


def step(seconds: bool) -> timedelta:
    return timedelta(seconds=1) if seconds else timedelta(days=1)


def within(text: str, start: str | None, end: str | None) -> bool:
    """Both ends are included, at the coarser of the two granularities."""
    return not (start and text < start[: len(text)]) and not (end and text[: len(end)] > end)
