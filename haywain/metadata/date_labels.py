"""The date of a work among fields that a provider has labelled freely, as in a IIIF manifest."""

import re
from functools import lru_cache

from haywain.metadata.date_kinds import best_date, best_reading, joined
from haywain.metadata.dates import to_edtf
from haywain.metadata.dates.spelling import fold
from haywain.metadata.summary import work_dates
from haywain.record import Fields

# A label dates the work only if each of its words is here. Other events have too many names to list.
_DATE = re.compile(
    r"date|dating|year|century|data|datation|datazione|datacion|datering|datierung|datowanie|fechas?|an[nñ]?o|annee"
    r"|jaar|rok|dyddiad|дата|год|(?:ال)?تاريخ|سنة"
    r"|(?:erscheinungs|entstehungs|publikations|veroffentlichungs|herstellungs|druck)?(?:jahr|datum)"
    r"|entstehungszeit(?:raum)?"
).fullmatch
_MAKING = re.compile(
    r"issued?|created|creation|published|publication|pub|made|produced|production|written|writing|printed|printing"
    r"|copied|copying|composition|taken|imprint|copyright|entstehung|erschienen|publicacion|creacion|publicacao"
    r"|pubblicazione|creazione|uitgave|wydania|powstania|vydani|издания|создания|النشر|النسخ"
).fullmatch
_NEUTRAL = re.compile(
    r"[sd]|of|the|and|or|de|di|del|der|van|dc|dcterms|origin|original|origine|edition|edicion|edizione|work|item"
    r"|object|manuscript|document|statement|range|text|display|normali[sz]ed|sort|inclusive|approximate|estimated"
    r"|english|gregorian|ce|ad|ميلادي"
).fullmatch
_END = re.compile(
    r"\b(?:(?P<start>start|begin(?:ning)?|earliest|from|not ?before|(?:terminus )?post quem|von|debut|inicio)"
    r"|(?P<end>end(?:ing)?|latest|to|not ?after|(?:terminus )?ante quem|bis|fin))\b"
)


def labelled_date(fields: Fields, last_resort: list[str]) -> str | None:
    """A date, or else a range in two fields, or else one of an event such as "Published"."""
    texts: dict[str | None, list[str]] = {}
    for name, values in fields.items():
        texts.setdefault(_kind(name.partition("@")[0]), []).extend(values)
    dates, starts, ends, events = (texts.get(kind, []) for kind in ("date", "start", "end", "event"))
    if len(dates) > 1:
        dates = work_dates(dates, fields)
    span = joined(best_date(starts), best_date(ends), "".join(ends[:1]))
    date = best_reading(
        [
            *((text, to_edtf(text)) for text in dates),
            (" ".join(starts + ends), span),
            *((text, to_edtf(text)) for text in events + last_resort),
        ]
    )
    has_numbers = any(re.search(r"\d", text) for text in dates + starts + ends + events)
    return date or (None if has_numbers else best_date(last_resort))


@lru_cache(maxsize=4096)
def _kind(name: str) -> str | None:
    label = " ".join(re.findall(r"[^\W_]+", re.sub("(date(?!ring)|year)", r" \1 ", fold(name))))
    end = _END.search(label)
    words = _END.sub("", label).split()
    if not all(_DATE(word) or _MAKING(word) or _NEUTRAL(word) for word in words):
        return None
    is_date, is_event = any(map(_DATE, words)), any(map(_MAKING, words))
    if end:  # "From" and "To" alone are a letter's sender and recipient
        return end.lastgroup if is_date or is_event or re.search("not|quem|est$", end[0]) else None
    return "date" if is_date and "copyright" not in words else "event" if is_event else None
