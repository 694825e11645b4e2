"""Standard identifiers in one spelling each: DOI, handle, ARK, ISBN, ISSN, OCLC and URN."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

LOCAL = "local"  # in place of a scheme, for a provider's own number

# A DSpace that has registered no prefix has 123456789, or makes up a short one.
_IDENTIFIER = re.compile(
    r"""(?:(?:https?://)?(?:(?:dx\.|www\.)?doi\.org|hdl\.handle\.net)/|(?:urn:|info:)?doi[:/\ ]\s*)*
        (?P<doi>10\.\d{4,9}(?:\.\d+)*(?:/|%2F)\S+)
      | (?:(?:https?://)?hdl\.handle\.net/|(?:urn:|info:)?(?:hdl|handle)[:/\ ]\s*
          |https?://[^/\s]+(?:/(?!bitstream)\w+)?/handle/(?=\d{4}|\d+\.))+
        (?!(?:12345?|1234567?|123456789?0?|0+)/)(?P<hdl>\d[\w.]*(?:/|%2F)[^\s?\#]+)
        (?:[?\#](?!\S*urlappend)\S*)?  # that would name a part, such as one page
      | (?:https?://[^\s?\#]+/)?ark:/?(?P<ark>[0-9a-z]{5,9}/[^\s?\#]+)(?:[?\#]\S*)?
      | (?:urn:|e-?|p-?)?isbn(?:-?1[03](?=[:\ ]))?[:\ ]*(?P<isbn>\d[\d\ ‐‑–-]{8,15}[\dx])(?![\dx]).*
      | (?P<ean>97[89](?:[\ -]?\d){10}|(?=.{13}$)\d+-\d+-\d+-[\dx])
      | (?:urn:|[ep]-?)?issn(?:-l)?[:\ ]*(?P<issn>\d{4}[\ ‐‑–-]?\d{3}[\dx])(?![\dx]).*
      | (?:\(ocolc\)\s*|oclc[:\ ]\s*|info:oclcnum/|(?:https?://)?(?:\w+\.)?worldcat\.org/(?:\S+/)?oclc/|(?=oc[mn]\d{8}))+
        (?:oc[mn]|on)?0*(?P<oclc>[1-9]\d*)/?
      | (?:https?://(?:(?:www\.)?nbn-resolving\.\w+|urn\.[\w.]+)/(?:\S*[/=])?)?
        urn:(?!is[bs]n:|doi:)(?P<urn>[a-z0-9][a-z0-9-]+:[^\s?\#]+)
    """,
    re.IGNORECASE | re.VERBOSE,
).fullmatch
_FUNDERS = ("10.13039/", "10.13039%")  # the DOIs of Crossref's register of funders name no work
_LONGEST = 1000  # characters; more is no identifier, and slow to search
# Every identifier above has one of these, which spares most values the whole expression.
_HINT = re.compile(r"10\.|hdl|handle|ark:|is[bs]n|oc[lmno]|urn:|^\d", re.IGNORECASE).search
_SCHEME = re.compile(
    r"(?:^|[._ ])[ep]?-?(doi|hdl|handle|isbn|issn|oclc)(?:[._ -]|1[03]|$)", re.IGNORECASE
).search


_IS_LOCAL = re.compile(
    r"local|accession|inventory|object.?n[uor]|(?:^|[._ ])(?:pid|govdoc)$", re.IGNORECASE
).search
_IS_GENERAL = re.compile(r"|ur[iln]|purl|ark|ean|other|identifier|publisher.*", re.IGNORECASE).fullmatch
# A DOI may hold a semicolon or a comma, so a list is divided only where another identifier starts.
_NEXT = re.compile(
    r"\|\||[;,|\n] ?(?=https?://|10\.\d{4,9}/|(?:doi|hdl|urn|ark|info):|is[bs]n)", re.IGNORECASE
)


def scheme_named(label: str) -> str:
    """The scheme that a field's name states, if any."""
    return found[1].lower() if (found := _SCHEME(label)) else LOCAL if _IS_LOCAL(label) else ""


def scheme_of_type(type: str) -> str:
    """The same for a `type` attribute. One that we do not know names some other scheme."""
    return scheme_named(type) or ("" if _IS_GENERAL(type) else LOCAL)


def is_local_number(text: str, scheme: str) -> bool:
    """Such as the accession number 10.1985/23, which only looks like a DOI."""
    return scheme == LOCAL and text[:1].isdigit()


def split_identifiers(texts: Iterable[str]) -> Iterator[str]:
    return (part.strip() for text in texts for part in _NEXT.split(text))


def normalised(text: str, scheme: str = "") -> str | None:
    """With its scheme in front, as in `isbn:9780306406157`. None for any other, or a wrong check digit."""
    if len(text) > _LONGEST or is_local_number(text, scheme):
        return None
    found = _IDENTIFIER(text) if _HINT(text) else None
    if scheme and not found:
        found = _IDENTIFIER(f"{scheme}:{text}")
    if not found:
        return None
    kind = found.lastgroup or ""
    value = found[kind]
    if kind == "doi" and value.startswith(_FUNDERS):
        return None
    if kind in ("doi", "hdl"):  # letter case makes no difference to these
        is_link = "://" in text
        value = value.partition("?")[0].partition("#")[0] if is_link and kind == "doi" else value
        return f"{kind}:{unquote(value).lower().rstrip('/.,;')}"
    if kind == "ark":  # nor do hyphens to this
        return f"ark:/{unquote(value).replace('-', '').rstrip('/.')}"
    if kind == "urn":
        namespace, _, rest = value.partition(":")
        return (
            f"urn:{value.lower()}"
            if namespace.lower() in ("nbn", "uuid")
            else f"urn:{namespace.lower()}:{rest}"
        )
    return f"oclc:{value}" if kind == "oclc" else _with_check_digit(kind, value)


def _with_check_digit(kind: str, value: str) -> str | None:
    from stdnum import isbn, issn

    if len(set(filter(str.isalnum, value))) == 1:  # a placeholder, though its check digit is right
        return None
    if kind == "issn":
        return f"issn:{issn.format(value)}" if issn.is_valid(value) else None
    number = isbn.compact(value, convert=True) if isbn.is_valid(value) else None
    return f"isbn:{number}" if number and not number.startswith("9790") else None  # that is a score's ISMN
