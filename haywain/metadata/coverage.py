"""Whether a value of dc:coverage is a place or a time. Only the value itself can show that."""

import re
from functools import cache, lru_cache

from haywain.metadata.dates import to_edtf, words
from haywain.metadata.dates.spelling import fold

_PERIOD = re.compile(words.whole(f"(?:{words.CENTURY}|{words.NAMED_PERIOD}|ages?|era)")).search
# Beside a country, these name a part of its history and no part of its land.
_HISTORY = re.compile(
    r"\b(?:history|wars?|revolution|reign|empire|kingdom|republic|renaissance|reformation|restoration|antiquity"
    r"|ancient|medieval|modern|colonial|classical|prehistor\w+|\w+lithic|early|late)\b"
).search
_SAYS_PLACE = re.compile(
    r"geonames\.org/|vocab\.getty\.edu/(?:page/)?tgn/|pleiades\.stoa\.org/places/|\b(?:north|east)(?:limit)?="
    r"|^(?:geographic \w+|country(?:/nation)?|city|place):|^-?\d+\.\d+[,; ]+-?\d+\.\d+$"
).search
_KIND_OF_PLACE = re.compile(
    r"\b(?:county|province|township|parish|district|city|river|lake|islands?|mountains|valley|ocean|sea|bay)$"
).search
_LOCALES = ("en", "fr", "de", "es", "it", "pt", "nl", "pl", "sv", "tr", "ru", "ar", "zh", "ja")
_GIVEN_NAMES = {
    *("alberta", "america", "asia", "chad", "dominica", "france", "georgia", "india", "israel", "jordan"),
    *("kenya", "victoria", "virginia", "washington"),
}
# The parts of countries by which catalogues qualify a town, and which Unicode's locale data lacks.
_REGIONS = """
england, scotland, wales, northern ireland, great britain, usa, u.s., uk, turkey, palestine, middle east,
global, worldwide,
alabama, alaska, arizona, arkansas, california, colorado, connecticut, delaware, florida, hawaii, idaho,
illinois, indiana, iowa, kansas, kentucky, louisiana, maine, maryland, massachusetts, michigan, minnesota,
mississippi, missouri, montana, nebraska, nevada, new hampshire, new jersey, new mexico, north carolina,
north dakota, ohio, oklahoma, oregon, pennsylvania, rhode island, south carolina, south dakota, tennessee,
texas, utah, vermont, virginia, washington, west virginia, wisconsin, wyoming, ala., ariz., ark., calif.,
colo., conn., d.c., del., fla., ga., ill., ind., kan., ky., la., mass., md., me., mich., minn., miss., mo.,
mont., n.c., n.d., n.h., n.j., n.m., n.y., neb., nev., okla., or., pa., r.i., s.c., s.d., tenn., tex., va.,
vt., w. va., wash., wis., wyo., alberta, british columbia, manitoba, new brunswick, newfoundland and labrador,
nova scotia, ontario, quebec, saskatchewan, yukon, new south wales, queensland, south australia, tasmania,
victoria, western australia
"""


@lru_cache(maxsize=4096)
def coverage_place(text: str) -> str | None:
    """Its place in MODS. What is both, as "Paris, 1900", or shows neither, has none."""
    folded = fold(text)
    if _SAYS_PLACE(folded):
        return "geographic"
    if "://" in text:
        return None
    if not (re.search(r"\d{3}|\d B", text) or _PERIOD(folded)):
        return "geographic" if _is_place(folded) else None
    start = re.split(",|--", text)[0]
    is_period = _PERIOD(fold(start)) and not re.search(r"\d", start)
    return "temporal" if is_period or (re.search(r"\d", start) and to_edtf(text)) else None


def _is_place(folded: str) -> bool:
    """A known place, or a name within one, as in "Akron (Ohio)" and "United States -- Ohio -- Akron"."""
    parts = [part.strip() for part in re.split(r"--|[,;()]| - ", folded) if part.strip(" .")]
    is_known = [part.rstrip(".") in _places() or bool(_KIND_OF_PLACE(part)) for part in parts]
    if not parts or any(_HISTORY(part) for part, known in zip(parts, is_known, strict=True) if not known):
        return False
    return is_known[-1] or all(is_known[:2])


def ends_in_place(text: str) -> bool:
    """Whether it is a town with its state or country, which has the form of a surname with a given name."""
    town, _, region = (part.strip(" .") for part in fold(text).rpartition(","))
    is_name = len(region) < 4 or "." in region or region in _GIVEN_NAMES
    return region in _places(("en",), has_cities=False) and (not is_name or town in _places())


@cache
def _places(locales: tuple[str, ...] = _LOCALES, has_cities: bool = True) -> frozenset[str]:
    """Countries and continents, and the cities after which time zones are named."""
    from babel import Locale
    from babel.core import get_global

    countries = (name for locale in locales for name in Locale(locale).territories.values())
    cities = (
        zone.rpartition("/")[2].replace("_", " ")
        for zone in get_global("zone_territories")
        if has_cities and "/" in zone
    )
    return frozenset(fold(name).strip().rstrip(".") for name in (*countries, *cities, *_REGIONS.split(",")))
