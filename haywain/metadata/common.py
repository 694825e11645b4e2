"""The common record: one shape for the records of every source and format."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from itertools import product
from string import ascii_lowercase
from typing import NamedTuple

import msgspec

from haywain.metadata.common_values import Values, values_of
from haywain.metadata.coverage import coverage_place
from haywain.metadata.dates import to_edtf
from haywain.metadata.edtf import year_range
from haywain.metadata.identifiers import LOCAL, normalised, split_identifiers
from haywain.metadata.language_codes import iso_codes, list_parts
from haywain.metadata.links import first_link, is_web
from haywain.metadata.placement import COVERAGE
from haywain.metadata.resource_types import DCMI_TYPES, dcmi_types
from haywain.metadata.rights import all_addresses, read_sentence
from haywain.metadata.rights_agreement import agreed_rights, days_to_come
from haywain.metadata.rights_elsewhere import contradictions
from haywain.metadata.text import as_read, one_line
from haywain.record import Record


class Common(msgspec.Struct, gc=False):
    id: str
    source: str
    provider: str | None
    title: str | None
    other_titles: list[str]
    creators: list[str]
    contributors: list[str]
    publishers: list[str]
    descriptions: list[str]
    subjects: list[str]
    places: list[str]
    date: str | None  # EDTF
    year_from: int | None
    year_to: int | None
    languages: list[str]  # ISO 639-3
    types: list[str]  # DCMI Type Vocabulary
    rights: str | None  # the canonical address at Creative Commons or RightsStatements.org
    rights_text: list[str]
    identifiers: list[str]
    url: str | None
    thumbnail: str | None
    manifest: str | None


Vocabulary = Mapping[str, dict[str, list[str]]]  # by key, what each of a provider's own spellings means
Unplaced = list[tuple[str, str]]  # values that could not be placed, each after its key in `vocabulary`

encode_common = msgspec.json.Encoder().encode
decode_common = msgspec.json.Decoder(Common).decode


class StandardForm(NamedTuple):
    read: Callable[[str], list[str]]  # a value in the config; empty where it is not understood
    fault: str
    possible: Callable[[], Iterable[str]] = tuple  # every value of this form, where they can be listed


_CACHED = 8192  # distinct values for each key
_cached = lru_cache(_CACHED)
_agreed_rights = _cached(agreed_rights)
STANDARD_FORMS = {
    "dates": StandardForm(
        lambda text: [edtf] if (edtf := to_edtf(text)) else [], "is not a date; write it as 1603/1868."
    ),
    "languages": StandardForm(
        partial(iso_codes, is_trusted=True),
        "is not a language; give its ISO 639-3 code.",
        lambda: map("".join, product(ascii_lowercase, repeat=3)),
    ),
    "types": StandardForm(
        _cached(dcmi_types), "is not a DCMI type, such as Text, StillImage or Sound.", lambda: DCMI_TYPES
    ),
    "rights": StandardForm(
        lambda text: [address] if (address := _agreed_rights((text,))) else [],
        "is not a Creative Commons licence with its version, or a statement of RightsStatements.org.",
        all_addresses,
    ),
}
_FROM_A_RECORD = {"languages": _cached(iso_codes)}  # where a provider is trusted less than the config
_JOINTS = str.maketrans("", "", " .,:;")
_NONE = "none"  # in `vocabulary`, for a value that means nothing
_LAST_ANCIENT_GREEK = 1453  # as ISO 639 divides the language
_IS_MODERN = re.compile(r"modern|neugriech|nieuwgriek|639-3|1453-", re.IGNORECASE).search


def vocabulary_faults(vocabulary: Vocabulary) -> Iterator[str]:
    for key, own in vocabulary.items():
        for spelling, meanings in own.items():
            for meaning in meanings:
                if meaning.lower() != _NONE and not STANDARD_FORMS[key].read(meaning):
                    yield f"{key}, '{spelling}': '{meaning}' {STANDARD_FORMS[key].fault}"


MAYBE_PLACE = "maybe a place"  # a kind of unplaced value: coverage that is among the subjects


class CommonMapper:
    """Makes the common records of one source. It reads each distinct value once."""

    def __init__(
        self,
        source: str,
        provider: str | None,
        crosswalk: Mapping[str, str],
        vocabulary: Vocabulary,
        *,
        tested_keys: Container[str] = (),
    ) -> None:
        """For a key that rules test, it also tells of doubts that are otherwise not worth a word."""
        # Beside a type that is placed, others are mostly its narrower words.
        self._minds_every_type, self._minds_coverage = "types" in tested_keys, "places" in tested_keys
        self._source, self._provider, self.overrides = source, provider, tuple(crosswalk.items())
        self._read = {key: _reader(key, vocabulary.get(key, {})) for key in STANDARD_FORMS}
        self._own_rights = {_spelling(text) for text in vocabulary.get("rights", ())}
        self._own_languages = {_spelling(text) for text in vocabulary.get("languages", ())}
        self._own_types = {_spelling(text) for text in vocabulary.get("types", ())}
        self._dates = {_spelling(text) for text in vocabulary.get("dates", ())}

    def __call__(self, record: Record) -> tuple[Common, Unplaced]:
        values, unplaced = self.values(record), Unplaced()
        get = values.get
        title, date, url = self.summary(record, values, unplaced)
        titles = get("titles", []) + get("other_titles", [])
        others = [] if titles == [title] else _other_titles(titles, title or "")
        first, last = years(date)
        thumbnail, manifest = _first_link(get("thumbnails")), _first_link(get("manifests"))
        descriptions = _distinct(get("descriptions"))
        if thumbnail or manifest:  # some providers give these as a description
            descriptions = [text for text in descriptions if text not in (thumbnail, manifest)]
        # With a publisher, the place of origin is only that publisher's seat.
        places = get("places") if "publishers" in values else get("places", []) + get("origins", [])
        common = Common(
            record.id,
            self._source,
            self._provider,
            title,
            others,
            _names(get("creators")),
            _names(get("contributors")),
            _distinct(get("publishers")),
            descriptions,
            _distinct(get("subjects")),
            _distinct(places),
            date,
            first,
            last,
            self.languages(values, last, unplaced),
            self.types(values, unplaced),
            *self._rights(values, unplaced),
            identifiers_of(record.id, url, values, unplaced),
            url,
            thumbnail,
            manifest,
        )
        if self._minds_coverage:
            unplaced += [(MAYBE_PLACE, text) for text in get(COVERAGE, ()) if not coverage_place(text)]
        return common, unplaced

    def values(self, record: Record) -> Values:
        return values_of(record, self.overrides)

    def summary(
        self, record: Record, values: Values, unplaced: Unplaced
    ) -> tuple[str | None, str | None, str | None]:
        """Title, date and URL. Where the record has none, the source's crosswalk may supply them."""
        return (
            record.title or next(map(one_line, values.get("titles", ())), None),
            self._as_corrected(record.date, values) if record.date else self._date(values, unplaced),
            record.url or _first_link(values.get("chosen urls")),
        )

    def _placed(self, key: str, texts: Iterable[str], unplaced: Unplaced) -> list[str]:
        found: list[str] = []
        for text in texts:
            if (meanings := self._read[key](text)) is None:
                unplaced.append((key, text))
            else:
                found += meanings
        return _distinct(found)

    def _as_corrected(self, date: str, values: Values) -> str | None:
        """What `vocabulary` says of the text that gave the date outweighs our reading of it."""
        for text in values.get("dates", ()) if self._dates else ():
            if _spelling(text) in self._dates and to_edtf(text) == date:
                return next(iter(self._read["dates"](text) or ()), None)
        return date

    def _date(self, values: Values, unplaced: Unplaced) -> str | None:
        """For a record without one. Its mapping has judged the usual fields, so only the config adds any."""
        stated = values.get("dates", [])
        chosen = [*values.get("chosen dates", ()), *(one for one in stated if _spelling(one) in self._dates)]
        missed = [("dates", text) for text in stated if self._read["dates"](text) is None]
        if dates := self._placed("dates", chosen, missed):
            return dates[0]
        unplaced += missed
        return None

    def languages(self, values: Values, year: int | None, unplaced: Unplaced) -> list[str]:
        """Catalogues write "Greek" or `gre` for the language of any age."""
        codes = self._placed("languages", texts := values.get("languages", []), unplaced)
        if "ell" not in codes:
            return codes
        is_called_ancient = any(iso_codes(name) == ["grc"] for name in values.get("language names", ()))
        if not is_called_ancient and (year is None or year > _LAST_ANCIENT_GREEK):
            return codes
        if any(_IS_MODERN(text) or _spelling(text) in self._own_languages for text in texts):
            return codes
        return _distinct(["grc" if code == "ell" else code for code in codes])

    def types(self, values: Values, unplaced: Unplaced) -> list[str]:
        """A genre counts only without a type, since a book with the genre "Maps" is a text all the same."""
        missed = Unplaced()
        types = self._placed("types", self._terms(values.get("types", ())), missed)
        if not types or types == ["Collection"]:
            types = _distinct(types + self._placed("types", self._terms(values.get("genres", ())), missed))
        if not types or self._minds_every_type:
            unplaced += missed
        return types

    def _terms(self, texts: Iterable[str]) -> Iterator[str]:
        """Each type in a list is true by itself, and one that is not known is told of by itself."""
        for text in texts:
            if self._own_types and _spelling(text) in self._own_types:
                yield text
            elif self._own_types and not self._own_types.isdisjoint(
                map(_spelling, parts := list_parts(text))
            ):
                yield from parts
            else:
                yield from filter(None, map(str.strip, text.replace("|", ";").split(";")))

    def _rights(self, values: Values, unplaced: Unplaced) -> tuple[str | None, list[str]]:
        if not (texts := values.get("rights")):
            return None, []
        read, meant = self._read["rights"], self._as_meant(texts)
        scopes = [scope for scope in values.get("rights scopes", ()) if read(scope) != []]
        scopes += [
            one
            for one in values.get("scoped if rights", ())
            if _spelling(one) in self._own_rights and read(one)
        ]
        is_claimed = any(_spelling(one) not in self._own_rights for one in values.get("copyright claims", ()))
        embargoes = [text for text in values.get("dates", ()) if "embargo" in text]  # as OpenAIRE has them
        limits = scopes or [text for text in (*meant, *embargoes) if days_to_come(text)]
        if limits or not (rights := _agreed_rights((*meant, "Copyright") if is_claimed else meant)):
            unknown = limits or [text for text in texts if read(text) is None] or meant
            unplaced += [("rights", text) for text in unknown]
            return None, _distinct(values.get("rights with scopes", texts))
        others = [text for text in values["all"] if text not in texts]
        others += [date if "©" in date else f"© {date}" for date in values.get("copyright dates", ())]
        if against := [one for one in contradictions(others, rights) if not self._is_harmless(one, rights)]:
            unplaced += [("rights", text) for text in _distinct(against)]
            # Bare, the licence of a part or of the metadata would read as the item's.
            quoted = [f"Another field has: {one}" if read_sentence(one).addresses else one for one in against]
            return None, _distinct(texts + quoted)
        return rights, _distinct(
            [one for one in texts if " " in one or "/" not in one or read(one) != [rights]]
        )

    def _is_harmless(self, text: str, rights: str) -> bool:
        return _spelling(text) in self._own_rights and self._read["rights"](text) in ([], [rights])

    def _as_meant(self, texts: list[str]) -> tuple[str, ...]:
        """With what `vocabulary` says of a text in its place."""
        if not self._own_rights:
            return tuple(texts)
        own, read = self._own_rights, self._read["rights"]
        return tuple(
            one for text in texts for one in (read(text) or () if _spelling(text) in own else [text])
        )


def _reader(key: str, own: dict[str, list[str]]) -> Callable[[str], list[str] | None]:
    """Gives what a value means, or None where that is not known."""
    form = STANDARD_FORMS[key]
    read = _FROM_A_RECORD.get(key, form.read)
    meanings = {
        _spelling(text): [value for one in given if one.lower() != _NONE for value in form.read(one)]
        for text, given in own.items()
    }

    def meaning(text: str) -> list[str] | None:
        if (known := _spelling(text)) in meanings:
            return meanings[known]
        parts = list_parts(text) if meanings and key == "languages" else []
        if not any(_spelling(part) in meanings for part in parts):
            return read(text) or None
        found = [meanings.get(_spelling(part), read(part) or None) for part in parts]
        # A list of languages that lacks one is wrong.
        return None if None in found else [one for some in found for one in some or ()]

    return _cached(meaning)


def _spelling(text: str) -> str:
    return as_read(text).casefold().strip(" .")


def identifiers_of(id: str, url: str | None, values: Values, unplaced: Unplaced) -> list[str]:
    found, local = [], values.get(f"identifiers:{LOCAL}", ())
    for group in values:
        if group.startswith("identifiers:"):
            scheme = group[len("identifiers:") :]
            for text in split_identifiers(values[group]):
                if text == url and not scheme:
                    continue
                if identifier := normalised(text, scheme or (LOCAL if text in local else "")):
                    found.append(identifier)
                elif scheme and scheme != LOCAL:
                    unplaced.append(("identifiers", text))
    for text in split_identifiers([url or "", id]):
        # An id of digits alone is the provider's own number, even where it could be an ISBN.
        if not text.isdigit() and (identifier := normalised(text, LOCAL if text in local else "")):
            found.append(identifier)
    return _distinct(found)


def years(date: str | None) -> tuple[int | None, int | None]:
    if not date:
        return None, None
    if len(date) > 4 and date[4] == "-" and date[:4].isdigit() and "/" not in date:  # a month, day or moment
        return int(date[:4]), int(date[:4])
    return _year_range(date)


_year_range = _cached(year_range)


def _distinct(texts: list[str] | None) -> list[str]:
    return [] if not texts else texts if len(texts) == 1 else [*dict.fromkeys(texts)]


def _other_titles(titles: list[str], main: str) -> list[str]:
    """MODS joins the parts of the main title with other punctuation than MARC does."""
    return [
        one
        for one in _distinct([*map(one_line, titles)])
        if one.translate(_JOINTS) != main.translate(_JOINTS)
    ]


def _names(texts: list[str] | None) -> list[str]:
    """Repositories list the address of a person's profile beside the name."""
    return _distinct([text for text in texts if not is_web(text)]) if texts else []


def _first_link(texts: list[str] | None) -> str | None:
    return next(map(first_link, filter(is_web, texts)), None) if texts else None
