"""What a web address leads to, and which of a record's addresses is the page for people."""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache

from haywain.metadata.identifiers import split_identifiers
from haywain.metadata.links import is_web, split_links


class Kind(IntEnum):
    """In order of preference as a record's `url`. The last two are never its `url`."""

    PAGE = 0
    DOI = 1  # a page too, but often not the provider's; likewise a page whose label may name anything
    FILE = 2
    MANIFEST = 3  # IIIF
    THUMBNAIL = 4
    RELATED = 5  # about the item and not the item, such as a table of contents or a review


Address = tuple[Kind, str]

# The fields in which every format gives these kinds.
FIELD_NAMES = {Kind.THUMBNAIL: "thumbnail", Kind.MANIFEST: "manifest"}

_IMAGES = "gif jp2 jpeg jpg png svg tif tiff webp"
_OTHER_FILES = (
    "7z aac avi bz2 csv djvu doc docx dvi epub flac gz json jsonld m4a m4v mkv mobi mov mp3 mp4 mpeg mpg nc"
    " odp ods odt ogg ogv pdf ppt pptx ps rar rdf rtf tar tex tgz tsv txt wav webm wmv xls xlsx xml zip"
)
_IMAGE_EXTENSIONS = frozenset(_IMAGES.split())
_FILE_EXTENSIONS = _IMAGE_EXTENSIONS | frozenset(_OTHER_FILES.split())

# Paths by which repository software gives itself away. Each follows a slash, which keeps the search quick.
_PATHS = {
    Kind.PAGE: r"wiki/[^/]+(?::|%3a)[^/]+$",  # MediaWiki's page about a file, as in File:A.jpg
    Kind.DOI: r"/(?:(?:dx\.|www\.)?doi\.org/|pubmed\.ncbi\.|www\.ncbi\.nlm\.nih\.gov/pubmed)",
    Kind.MANIFEST: r"manifest(?:\.json(?:ld)?)?/?$|manifests?/.*\.json$|iiif\b.*/manifests?/",
    Kind.THUMBNAIL: r"getthumbnail\b|thumb(?:nail)?(?:\.\w{3,4}|/)?$|datastreams?/tn\b",
    Kind.FILE: r"bitstreams?/|viewcontent\.cgi|getfile/|datastreams?/obj\b|article/download/|download$"
    r"|(?<=\d/)(?:document|pdf|epub)$|/arxiv\.org/pdf/",  # below the item's page, as in HAL
    # The Library of Congress's contents and samples, registers of people, licences, and citation indexes.
    Kind.RELATED: r"catdir/"
    r"|/(?:www\.)?(?:(?:orcid|isni|viaf|ror)\.org/[\dvi]|lattes\.cnpq\.br/|d-nb\.info/gnd/"
    r"|id\.loc\.gov/authorities/|researcherid\.com/|creativecommons\.org/(?:licenses|publicdomain)/"
    r"|rightsstatements\.org/(?:vocab|page)/|(?:opensource|spdx|gnu|apache|opendatacommons)\.org/licenses/"
    r"|(?:\w+\.)?(?:scopus|webofscience|webofknowledge|isiknowledge)\.com/|scholar\.google\."
    r"|portal\.issn\.org/)",
}
_PATH = re.compile("/(?:" + "|".join(f"({pattern})" for pattern in _PATHS.values()) + ")").search
# Pages that are the item's only where it has no other: a finding aid, or one on the provider's own machine.
_LAST_RESORT = re.compile(
    r"find(?:ing)?[-_]?aids?\b|/repositories/\d+/resources/\d+/?$|/ead(?:\w{3}\.|/)|://localhost[:/]"
).search
# A resolver with nothing to resolve, or with the prefix of every DSpace that has registered none.
_LEADS_NOWHERE = re.compile(r"[/.](?:doi\.org/?$|handle\.net(?:/?$|/123456789/))").search
_REPEATED_RESOLVER = re.compile(
    r"^https?://(?:dx\.)?doi\.org/(?=https?://)|(?<=doi\.org/)doi: ?", re.IGNORECASE
)
_THUMBNAIL_QUERY = re.compile(r"[?&](?:file|size|type)=thumb(?:nail)?(?:&|$)", re.IGNORECASE).search
_PATH_KINDS = dict(enumerate(_PATHS, 1))

# What cataloguers write beside a link. The first that matches counts.
_LABELS = {
    Kind.THUMBNAIL: r"(?<!click on )(?<!click on the )thumbnail|^icon\b|vignette|miniatur|vorschaubild"
    r"|preview image|cover (?:image|art)|^cover$|couverture|umschlagbild"
    r"|^(?:book |dust )?jacket$|omslag|^portada$|^cubierta$|^capa$|kansikuva|copertina|okładka|обложка",
    Kind.MANIFEST: r"iiif.{0,20}manifest|^manifest$",
    Kind.RELATED: r"^(?!.*full.?text).*table of contents|^contents\b|^toc$|inhalts(?:verzeichnis|text)"
    r"|klappentext|rezension"
    r"|table des mati|sommaire|^[ií]ndice\b|publisher(?:'s)? (?:description|information|web)|sample text"
    r"|biographical information|^(?:book )?reviews?(?: \(.*)?$|^(?:abstract|summary|errata)$"
    r"|inhoudsopgave|^s[uo]mm?[aá]rio?\b|spis tre|^obsah|inneh[aå]ll|indhold|innhold|sisällys|tartalomjegyz"
    r"|содержание|оглавление|目次|目录|verlagsinfo|leseprobe|author biography|^supplement|^finding aid"
    r"|^(?:excerpt|sample(?: chapter| pages)?|extrait)$",
    Kind.FILE: r"^(?:pdf|epub)\b|\((?:pdf|epub)\)",
}
_LABEL_SEARCHES = [(kind, re.compile(pattern, re.IGNORECASE).search) for kind, pattern in _LABELS.items()]
# A label that says the link leads to the item, and one that names the site or owner of the item.
_NAMES_THE_ITEM = re.compile(
    r"full.?te[xk]|volltext|texte int|\b(?:item|object|record|resource|version|copy|details?|viewer|online)\b"
    r"|digiti[sz]ed|digitalisat|num[ée]ris|perma|persistent|\b(?:p?url|uri|urn|handle|ark|landing)\b"
    r"|^(?:view|read|connect|click|access|available|link|home ?page$|web ?page$|html$)",
    re.IGNORECASE,
).search
_NAMES_ANOTHER_THING = re.compile(
    r"\b(?:collections?|repository|library|institution|project|museum|archives?|series|journal|author)(?:'s)?"
    r" (?:home ?page|web ?site|guide)$|^(?:home ?page|web ?site) of\b|^about (?!this (?:item|object|book))"
    r"|book ?plate|ex ?libris|\bgift of\b|finding aid|^terms of use"
    r"|^(?:rights|licen[cs]e|help|contact(?: us)?)$|^(?:order|request|purchase) |^related\b"
    r"|^companion\b|^donor\b|^report (?:a|an|broken)\b",
    re.IGNORECASE,
).search
_DOI = re.compile(r"(?:doi: ?|info:doi/)?(10\.\d{4,9}/\S+)", re.IGNORECASE).fullmatch


def kind_of(url: str, label: str = "", media_type: str = "") -> Kind:
    """Judged by the address, and by the label and media type that the source gives it, if any."""
    path = (url.partition("#")[0].partition("?")[0] if "?" in url or "#" in url else url).lower()
    extension = path.rpartition(".")[2]
    if "?" in url and _THUMBNAIL_QUERY(url):
        kind = Kind.THUMBNAIL
    elif _LEADS_NOWHERE(path):
        kind = Kind.RELATED
    elif match := _PATH(path):
        kind = _PATH_KINDS[match.lastindex or 0]
    elif extension in _FILE_EXTENSIONS and path.count("/") > 2:  # .zip and .ps also end host names
        kind = Kind.FILE
    else:
        kind = Kind.DOI if _LAST_RESORT(path) else Kind.PAGE
    if kind is Kind.FILE and extension in _IMAGE_EXTENSIONS and _is_small_image(path):
        kind = Kind.THUMBNAIL
    return _as_described(kind, label.strip(" .:"), media_type.lower()) if label or media_type else kind


def labelled_kind(url: str, labels: list[str], media_type: str = "", *, is_vouched: bool = False) -> Kind:
    """As `kind_of`, but a page with a label ranks below other pages unless the label says it is the item's.

    `is_vouched` means that the format itself marks the link as the item's.
    """
    labels = [label.strip(" .:") for label in labels if label.strip(" .:")]
    kind = max(kind_of(url, label, media_type) for label in labels or [""])
    if kind > Kind.DOI or not labels:
        return kind
    if any(map(_NAMES_ANOTHER_THING, labels)):
        return Kind.RELATED
    return kind if is_vouched or any(map(_NAMES_THE_ITEM, labels)) else Kind.DOI


def is_page(url: str) -> bool:
    """Most of a provider's pages differ only in a final number, so one answer serves them all."""
    stem = url.rstrip("0123456789")
    return _is_numbered_page(stem) if stem != url and stem[-1] in "/=:-_" else kind_of(url) is Kind.PAGE


def may_be_image(text: str) -> bool:
    """A quick test that spares most links and field names the search for a thumbnail or a manifest."""
    text = text.lower()
    return "thumb" in text or "manifest" in text or ".jpg" in text or "/tn" in text or " " in text


def is_other_than_image(url: str) -> bool:
    """Whether its extension shows a sound, a film or a document. A service may make an image of one."""
    extension = url.lower().rpartition(".")[2]
    return extension in _OTHER_FILES.split() and "?" not in url and "thumb" not in url.lower()


def is_avatar(image: str) -> bool:
    """Blogs attach the author's portrait to each post."""
    return bool(re.search(r"gravatar\.com/|[/.](?:avatars?|profile_images|userpics?)[/.]", image))


def classified(texts: Iterable[str]) -> list[Address]:
    """The web addresses among some identifiers, each with its kind. A bare DOI counts as its address."""
    urls = (url for text in texts for url in (split_links(text) if is_web(text) else [doi_url(text)]))
    return [(kind_of(url), url) for url in urls if url]


def best_url(addresses: Iterable[Address]) -> str | None:
    """The first address of the best kind."""
    usable = (address for address in addresses if address[0] < Kind.THUMBNAIL)
    # A real DOI comes before a page that only ranks as one.
    best = min(
        usable, key=lambda one: (one[0], one[0] is Kind.DOI and not _PATH(one[1].lower())), default=None
    )
    if not best:
        return None
    url = next(iter(split_links(best[1])), best[1])
    return _REPEATED_RESOLVER.sub("", url).rstrip(".,;") if "doi.org/" in url else url


def doi_url(text: str) -> str | None:
    doi = _DOI(next(split_identifiers([text])).rstrip(".,;"))  # the punctuation of a citation
    return doi and f"https://doi.org/{doi[1].replace('#', '%23').replace('?', '%3F')}"


@lru_cache(maxsize=256)
def _is_numbered_page(stem: str) -> bool:
    return kind_of(f"{stem}1") is Kind.PAGE


def _is_small_image(path: str) -> bool:
    # DSpace names a thumbnail after its file, as in paper.pdf.jpg.
    return bool(re.search(r"(?<![a-z])thumb(?:nail)?s?(?![a-z])|\.(?:pdf|jpe?g|tiff?|png)\.jpg$", path))


def _as_described(kind: Kind, label: str, media_type: str) -> Kind:
    for labelled, search in _LABEL_SEARCHES:
        if search(label):
            return labelled
    if "iiif.io/api/presentation" in media_type:
        return Kind.MANIFEST
    if "html" in media_type:
        return Kind.PAGE if kind is Kind.FILE else kind
    is_file = "/" in media_type or media_type in _FILE_EXTENSIONS
    return Kind.FILE if is_file and kind is Kind.PAGE else kind
