"""The date of a work among fields that a provider has labelled freely, as in a IIIF manifest."""

import re
from functools import lru_cache

from haywain.metadata.date_agreement import agreed, reader_for
from haywain.metadata.date_kinds import (
    best_reading,
    copy_dates,
    copy_events,
    joined,
    joined_with_era,
    joined_with_qualifier,
    late_makings,
)
from haywain.metadata.dates import from_coded, is_placeholder, to_edtf, words
from haywain.metadata.dates.calendars import with_plain_eras
from haywain.metadata.dates.spelling import fold
from haywain.metadata.edtf import overlaps
from haywain.metadata.summary import work_dates
from haywain.record import Fields

# A label dates the work only if each of its words is here. Other events have too many names to list.
_DATE = re.compile(
    r"date|dating|year|century|data|datation|datazione|datacion|datering|datierung|datowanie|fechas?|an[nñ]?o|annee"
    r"|jaar|rok|dyddiad|дата|год|(?:ال)?تاريخ|سنة"
    r"|(?:erscheinungs|entstehungs|publikations|veroffentlichungs|herstellungs|druck)?(?:jahr|datum)"
    r"|entstehungszeit(?:raum)?|dato|datace|tarih|ajoitus|出版年"
).fullmatch
_MAKING = re.compile(
    r"issued?|created|creation|published|publication|pub|made|produced|production|written|writing|printed|printing"
    r"|copied|copying|composition|taken|imprint|copyright|entstehung|erschienen|publicacion|creacion|publicacao"
    r"|pubblicazione|creazione|uitgave|wydania|powstania|vydani|издания|создания|النشر|النسخ"
).fullmatch
_SAYS_MADE = re.compile("crea|made|entstehung|powstania|создания").search
_SAYS_ISSUED = re.compile("issue|pub|imprint|ersch|veroffentlich|uitgave|wydania|vydani|издания").search
_NEUTRAL = re.compile(
    r"[sd]|of|the|and|or|de|di|del|der|van|dc|dcterms|origin|original|origine|edition|edicion|edizione|work|item"
    r"|object|manuscript|document|statement|range|text|display|normali[sz]ed|sort|inclusive|approximate|estimated"
    r"|single|span|english|gregorian|ce|ad|ميلادي"
).fullmatch
_END = re.compile(
    r"\b(?:(?P<start>start|begin(?:ning)?|earliest|from|not ?before|(?:terminus )?post quem|von|debut|inicio)"
    r"|(?P<end>end(?:ing)?|latest|to|not ?after|(?:terminus )?ante quem|bis|fin))\b"
)
_NO_DATE = re.compile(words.whole(f"(?:{words.UNDATED}|unknown)")).search


def labelled_date(fields: Fields, last_resort: list[str]) -> str | None:
    """A date, or else a range in two fields, or else one of an event such as "Published".

    `last_resort` counts only where none of those is stated, or where it repeats one that cannot be read.
    """
    texts: dict[str | None, list[str]] = {}
    for name, values in fields.items():
        texts.setdefault(_kind(name.partition("@")[0]), []).extend(values)
    dates, starts, ends, events = (texts.get(kind, []) for kind in ("date", "start", "end", "event"))
    # "Dates" alone may be those of a person, so it yields to any other label.
    if not (dates or starts or ends or any(map(to_edtf, events))):
        dates = texts.get("dates", [])
    if len(dates) > 1:
        dates = work_dates(dates, fields)
    read = reader_for(fields)
    start, end = (best_reading(agreed(side, read)) for side in (starts, ends))
    # "Published" may give only a place or a publisher, which says nothing of the date.
    events = [text for text in events if re.search(r"\d", text) or to_edtf(text) or _NO_DATE(fold(text))]
    stated = dates + starts + ends + events
    if len(stated) > 1 and (copies := copy_dates(stated, copy_events(fields)) | _made_too_late(fields)):
        dates, events = ([text for text in side if text not in copies] for side in (dates, events))
        stated = dates + starts + ends + events
    if stated and not any(re.search(r"\d", text) for text in stated):
        last_resort = []
    return best_reading(
        [
            *((text, with_end(date, fields)) for text, date in agreed(dates, read)),
            (" ".join(starts + ends), joined(start, end, "".join(ends[:1]))),
            *((text, read(text)) for text in events),
            *((text, from_coded(text)) for text in last_resort),
        ]
    )


def joined_with_context(fields: Fields) -> bool:
    """Each date takes in the era and the qualifier that other fields give it. False if one of them cannot."""
    # A manuscript's "Calendar" is mostly that of its saints. `reader_for` sees to a Hijri one.
    context = {name: texts for name, texts in fields.items() if not name.startswith("calendar")}
    is_clear = True
    for name in context:
        if _kind(name.partition("@")[0]) and re.search(r"\d", text := " ".join(context[name])):
            has_era = re.search(
                r"gregorian|(?<![a-z])(?:b?ce|ad)(?![a-z])", f"{name} {with_plain_eras(fold(text))}"
            )
            is_clear &= joined_with_qualifier(name, context) and bool(
                has_era or joined_with_era(name, context)
            )
            fields[name] = context[name]
    return is_clear


def with_end(date: str | None, fields: Fields) -> str | None:
    """Beside "End date", and with no "Start date", a date is only the start."""
    if not date or not (names := _lone_ends(tuple(fields))):
        return date
    text = fields[names[0]][0]
    end = reader_for(fields)(text)
    if end and overlaps(date, end):
        return date
    if re.fullmatch(words.PRESENT, fold(text)):
        return joined(date, None, "..")
    return joined(date, end, text) if re.search("[1-9]", text) and not is_placeholder(text) else date


@lru_cache(maxsize=4096)
def _lone_ends(names: tuple[str, ...]) -> list[str]:
    kinds = {name: _kind(name.partition("@")[0]) for name in names}
    return [] if "start" in kinds.values() else [name for name in names if kinds[name] == "end"]


def _made_too_late(fields: Fields) -> set[str]:
    labels = [name for name in fields if dates_the_work(name.partition("@")[0])]
    made, issued = (
        [text for name in labels if says(fold(name)) for text in fields[name]]
        for says in (_SAYS_MADE, _SAYS_ISSUED)
    )
    return late_makings(made, issued)


def dates_the_work(label: str) -> bool:
    return _kind(label) in ("date", "dates", "event")


@lru_cache(maxsize=4096)
def _kind(name: str) -> str | None:
    label = " ".join(re.findall(r"[^\W_]+", re.sub("(date(?!ring)|year)", r" \1 ", fold(name))))
    if name == "dates":
        return name
    end = _END.search(label)
    parts = _END.sub("", label).split()
    if not all(_DATE(word) or _MAKING(word) or _NEUTRAL(word) for word in parts):
        return None
    is_date, is_event = any(map(_DATE, parts)), any(map(_MAKING, parts))
    if end:  # "From" and "To" alone are a letter's sender and recipient
        return end.lastgroup if is_date or is_event or re.search("not|quem|est$", end[0]) else None
    return "date" if is_date and "copyright" not in parts else "event" if is_event else None
