"""What a web address leads to, and which of a record's addresses is the page for people."""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache

from haywain.metadata.identifiers import split_identifiers
from haywain.metadata.links import first_link, is_web, split_links


class Kind(IntEnum):
    """In order of preference as a record's `url`. The last two are never its `url`."""

    PAGE = 0
    DOI = 1  # a page too, but often not the provider's
    FILE = 2
    UNSURE = 3  # a page or file whose label may name anything
    MANIFEST = 4  # IIIF
    THUMBNAIL = 5
    RELATED = 6  # about the item and not the item, such as a table of contents or a review


Address = tuple[Kind, str]

# The fields in which every format gives these kinds.
FIELD_NAMES = {Kind.THUMBNAIL: "thumbnail", Kind.MANIFEST: "manifest"}

_IMAGES = "bmp gif jp2 jpeg jpg png svg tif tiff webp"
_OTHER_FILES = (
    "7z aac avi bz2 csv djvu doc docx dvi epub flac gz json jsonld m4a m4v mkv mobi mov mp3 mp4 mpeg mpg nc"
    " odp ods odt ogg ogv pdf ppt pptx ps rar rdf rtf tar tex tgz tsv txt wav webm wmv xls xlsx xml zip"
    " css mrc n3 rss ttl xsd"
)
_IMAGE_EXTENSIONS = frozenset(_IMAGES.split())
_NOT_SHOWN_AS_IMAGES = frozenset(f"{_OTHER_FILES} htm html jp2 tif tiff".split())
_SHOWN_IMAGE = re.compile(r"(?:\.|\bimage/|^)(?:avif|gif|jpe?g|png|svg|webp)\b", re.IGNORECASE).search
_FILE_EXTENSIONS = _IMAGE_EXTENSIONS | frozenset(_OTHER_FILES.split())

# The DOI of a funder or of a whole journal.
_OTHER_DOI = r"10\.(?:13039/|\d+(?:/|%2f)(?:\(|%28)issn)"
# Paths by which repository software gives itself away. Each follows a slash, which keeps the search quick.
_PATHS = {
    Kind.PAGE: r"wiki/[^/]+(?::|%3a)[^/]+$",  # MediaWiki's page about a file, as in File:A.jpg
    Kind.DOI: rf"/(?:(?:dx\.|www\.)?doi\.org/(?!{_OTHER_DOI})"
    r"|pubmed\.ncbi\.|www\.ncbi\.nlm\.nih\.gov/pubmed)",
    Kind.MANIFEST: r"manifest(?:\.json(?:ld)?)?/?$|manifests?/.*\.json$|iiif\b.*/manifests?/",
    Kind.THUMBNAIL: r"getthumbnail\b|thumb(?:nail)?(?:\.\w{3,4}|/)?$|datastreams?/tn\b"
    r"|/covers\.openlibrary\.org/",
    Kind.FILE: r"bitstreams?/|viewcontent\.cgi|getfile/|datastreams?/obj\b|article/download/|download$"
    r"|(?<=\d/)(?:document|pdf|epub)$|/arxiv\.org/pdf/",  # below the item's page, as in HAL
    # The Library of Congress's contents and samples; registers of people, funders and works; licences.
    Kind.RELATED: r"catdir/|/(?:[\w-]+\.)*worldcat\.org/"
    r"|/(?:www\.)?(?:(?:orcid|isni|viaf|ror)\.org/[\dvi]|lattes\.cnpq\.br/|d-nb\.info/gnd/"
    r"|id\.loc\.gov/authorities/|researcherid\.com/|creativecommons\.org/(?:licenses|publicdomain)/"
    r"|rightsstatements\.org/(?:vocab|page)/|(?:opensource|spdx|gnu|apache|opendatacommons)\.org/licenses/"
    r"|(?:\w+\.)?(?:scopus|webofscience|webofknowledge|isiknowledge)\.com/|scholar\.google\."
    r"|researchgate\.net/(?:profile/[^/]+/?$|scientific-contributions/)|linkedin\.com/in/|idref\.fr/"
    rf"|(?:dx\.)?doi\.org/{_OTHER_DOI}|(?:buscatextual|dgp)\.cnpq\.br/|[^/]+/(?:cvlac|gruplac)/"
    r"|cienciavitae\.pt/|cv\.hal\.science/|(?:cti|dina)[\w.]*\.concytec\.gob\.pe/|researchmap\.jp/[^/]+/?$"
    r"|(?:\w+\.)?issn\.org/|wikidata\.org/|vocab\.getty\.edu/|amazon\.[a-z.]{2,6}/|get\.adobe\.com/"
    r"|purl\.org/(?:dc|coar|eprint)/|id\.loc\.gov/vocabulary/|loc\.gov/standards/|(?:sws\.)?geonames\.org/)",
}
_PATH = re.compile("/(?:" + "|".join(f"({pattern})" for pattern in _PATHS.values()) + ")").search
# Pages that are the item's only where it has no other: a finding aid, a collection, Wikipedia, localhost.
_LAST_RESORT = re.compile(
    r"find(?:ing)?[-_]?aids?\b|/repositories/\d+/resources/\d+/?$|/ead(?:\w{3}\.|/)|://localhost[:/]"
    r"|/(?:digital/collection|cdm/landingpage/collection)/[^/]+(?:/search)?/?$|/collections?(?:/[a-z_-]+)?/?$"
    r"|[/.]wikipedia\.org/"
).search
# A site's root, in any of its languages.
_LANGUAGE = (
    "(?:ar|ca|cs|cy|da|de|el|eng?|es|et|eu|fa|fi|fr|ga|he|hr|hu|it|ja|ko|lt|lv|nl|no|pl|pt|ro|ru|sk|sl|sv|tr|uk"
    "|zh|english)(?:[-_][a-z]{2})?"
)
_FRONT_PAGE = re.compile(
    rf"https?://[^/?#]*(?:/{_LANGUAGE})?(?:/(?:index|default|home|homepage|start|startseite|accueil|welcome)"
    rf"(?:\.[a-z]{{3,4}})?)?/*(?:\?(?:(?:lang|language|locale|hl|utm_\w+)=[\w-]*&?)*)?(?:#/?)?",
    re.IGNORECASE,
).fullmatch
# A resolver with nothing to resolve, or with the prefix of every DSpace that has registered none.
# A word after "http://" is an identifier that only looks like an address.
_LEADS_NOWHERE = re.compile(r"[/.](?:doi\.org/?$|handle\.net(?:/?$|/123456789/))|://(?:[\w-]*|n/a)/?$").search
# A deposit's licence and the text that DSpace extracts for its index.
_IS_BYPRODUCT = re.compile(r"/licen[cs]e(?:\.txt|_rdf|_text|_url)$|\.(?:pdf|docx?|html?)\.txt$").search
# A site's page for all its items, which therefore has no number.
_IS_SERVICE_PAGE = re.compile(
    r"https?://[^/]+/(?:[^\d?]*/)?(?:about(?:[-_]?us)?|contact(?:[-_]?us)?|copyright|disclaimer|faqs?|help"
    r"|impressum|licen[cs]e|licensing|order(?:ing)?|permissions?|polic(?:y|ies)|privacy|reproductions?|rights"
    r"|takedown|terms(?:[-_]?of[-_]?use)?)(?:/index)?(?:\.[a-z]{3,5})?/?(?:#\D*)?",
    re.IGNORECASE,
).fullmatch
_IS_OAI_REQUEST = re.compile(r"[?&]verb=(?:GetRecord|Identify|List)").search
_IS_ONLY_A_NAME = re.compile(r"https?://[^\W_]+_\w+").fullmatch  # as in http://kant_1784, which is no host
_REPEATED_RESOLVER = re.compile(
    r"^https?://(?:dx\.)?doi\.org/(?=https?://)|(?<=doi\.org/)doi: ?", re.IGNORECASE
)
_THUMBNAIL_QUERY = re.compile(r"[?&](?:file|size|type)=thumb(?:nail)?(?:&|$)", re.IGNORECASE).search
_PATH_KINDS = dict(enumerate(_PATHS, 1))

# What cataloguers write beside a link. The first that matches counts.
_LABELS = {
    Kind.THUMBNAIL: r"(?<!click on )(?<!click on the )thumbnail|^icon\b"
    r"|vignette|miniatur|vorschaubild"
    r"|preview image|cover (?:image|art)|^cover$|couverture|umschlagbild"
    r"|^(?:book |dust )?jacket$|omslag|^portada$|^cubierta$|^capa$|kansikuva|copertina|okładka|обложка",
    Kind.MANIFEST: r"iiif.{0,20}manifest|^manifest$",
    Kind.RELATED: r"^(?!.*full.?text).*table of contents|^contents\b|^toc$|inhalts(?:verzeichnis|text)"
    r"|klappentext|rezension"
    r"|table des mati|sommaire|^[ií]ndice\b|publisher(?:'s)? (?:description|information|web)|sample text"
    r"|biographical information|^(?:book )?reviews?(?: \(.*)?$|^(?:abstract|summary|errata)$"
    r"|inhoudsopgave|^s[uo]mm?[aá]rio?\b|spis tre|^obsah|inneh[aå]ll|indhold|innhold|sisällys|tartalomjegyz"
    r"|содержание|оглавление|目次|目录|verlagsinfo|leseprobe|author biography|^supplement|^finding aid"
    r"|^(?:excerpt|sample(?: chapter| pages)?|extrait)$"
    # An address that is known to be dead.
    r"|^(?:dead|broken|obsolete|invalid) (?:url|link)(?:$| ?[(,;:]| as of)"
    r"|^(?:th(?:is|e) )?(?:(?:url|link|(?:electronic )?address|(?:web ?)?site|resource) (?:is )?)?"
    r"(?:no longer (?:valid|active|available|accessible|work|function)|not available when searched"
    r"|(?<=\w )(?:dead|broken|obsolete|invalid|not (?:valid|working))\b)",
    Kind.FILE: r"^(?:pdf|epub)\b|\((?:pdf|epub)\)",
}
_LABEL_SEARCHES = [(kind, re.compile(pattern, re.IGNORECASE).search) for kind, pattern in _LABELS.items()]
# A title that only has such a word, as "Vignettes of Manhattan" does.
_IS_PROSE = re.compile(
    r"(?:miniature|vignette)(?:s\b| (?!de couverture))|\w (?:miniature|vignette)|thumbnail.* and ",
    re.IGNORECASE,
).search
# A label such as "Cover" may as well stand beside a page of text.
_NAMES_AN_IMAGE = re.compile(r"thumb|icon|vignette|miniatur|image|bild|kuva|\bart\b", re.IGNORECASE).search
# A label that says the link leads to the item, and one that names the site or owner of the item.
names_the_item = re.compile(
    r"full.?te[xk]|volltext|texte int|\b(?:item|object|record|resource|version|copy|details?|viewer)\b"
    r"|digiti[sz]ed|digitalisat|num[ée]ris|perma|persistent|\b(?:p?url|uri|urn|handle|ark|landing|doi|pdf|epub)\b"
    r"|^(?:home ?page|web ?page|html)$"
    # These suit any link, as in "Online shop", so they count only alone or before the name of a site.
    r"|^(?:(?:also|free(?:ly)?|open|public) )?"
    r"(?:view|read|connect|click|download|access|available|link|online)\b"
    r"(?:\W+(?:view|read|access|available|online|here|now|free|it|this|the|to|for|full|e?-?book|images?"
    r"|manuscript|document|article|thesis|map|database)\b)*\W*(?:$|[;(]|\b(?:at|in|on|via|from|through)\b)",
    re.IGNORECASE,
).search
# Of several links of one kind, the one with such a label comes first.
names_permalink = re.compile(
    r"perma(?:link|nent)|persistent|(?:stable|citable).(?:ur|link)", re.IGNORECASE
).search
_NAMES_ANOTHER_THING = re.compile(
    r"\b(?:collections?|repository|library|institution|project|museum|archives?|series|journal|author)(?:'s)?"
    r" (?:home ?page|web ?site|guide)$|^(?:home ?page|web ?site) of\b|^about (?!this (?:item|object|book))"
    r"|book ?plate|ex ?libris|\bgift of\b|finding aid|^(?:terms|conditions) of use"
    r"|^(?:rights|copyright) (?:statement|information|notice)|\bfund\b|^access instructions"
    r"|^(?:rights|licen[cs]e|help|contact(?: us)?)$|^(?:order|request|purchase) |^related\b"
    r"|^(?:parent|host|source) collection|^collection (?:page|url|link)$|^part of\b|^more (?:from|items)\b"
    r"|\b(?:marc(?: ?21|xml)?|mods|ris|bibtex) (?:records?|files?|data)\b|\btutorials?$"
    r"|\b(?:user|search|quick|reference|help)(?:'?s'?)? (?:guides?|manuals?|tips)$"
    r"|\b(?:about|on) (?:the|this) (?:author|editor|artist|publisher)s?$|^author information"
    r"|^(?:author|editor)(?:['’]s|s['’]?)? (?:blog|photo(?:graph)?|portrait|profile)$"
    r"|^(?:photo(?:graph)?|portrait|blog) of (?:the )?author$|^companion\b|^donor\b|^report (?:a|an|broken)\b"
    r"|^(?:(?:online|virtual|digital|web|view|read|see|visit|the|on|in|(?:artist|author|creator)(?:'s)?) )*"
    r"(?:wikip[eé]dia\b|(?:biogra(?:ph|f)(?:y|ie|[ií]a)|exhibit(?:ion)?|ausstellung|exposition"
    r"|cv|curriculum vitae)(?: (?:web ?)?(?:site|page))?$)",
    re.IGNORECASE,
).search
# This is the item's own page only in the record of a collection.
_NAMES_A_COLLECTION = re.compile(
    r"collection"
    r"|(?:view|browse|visit|explore|search|see) (?!.*\b(?:in|at|on|via|from|through)\b).*\bcollection",
    re.IGNORECASE,
).fullmatch
_DOI = re.compile(r"(?:doi: ?|info:doi/)?(10\.\d{4,9}/\S+)", re.IGNORECASE).fullmatch


def kind_of(url: str, label: str = "", media_type: str = "") -> Kind:
    """Judged by the address, and by the label and media type that the source gives it, if any."""
    path = (url.partition("#")[0].partition("?")[0] if "?" in url or "#" in url else url).lower()
    extension = path.rpartition(".")[2]
    if "?" in url and _THUMBNAIL_QUERY(url):
        kind = Kind.THUMBNAIL
    elif _LEADS_NOWHERE(path) or _IS_BYPRODUCT(path) or _IS_SERVICE_PAGE(url) or _IS_OAI_REQUEST(url):
        kind = Kind.RELATED
    elif match := _PATH(path):
        kind = _PATH_KINDS[match.lastindex or 0]
    elif extension in _FILE_EXTENSIONS and path.count("/") > 2:  # .zip and .ps also end host names
        kind = Kind.FILE
    else:
        kind = Kind.DOI if _LAST_RESORT(path) else Kind.PAGE
    if kind is Kind.FILE and extension in _IMAGE_EXTENSIONS and _is_small_image(path):
        kind = Kind.THUMBNAIL
    if not (label or media_type):
        return kind
    described = _as_described(kind, label.strip(" .:"), media_type.lower())
    if described is Kind.THUMBNAIL and kind is not described and not is_shown_image(url, media_type):
        if _IS_PROSE(label.strip(" .:")):
            return kind
        is_image = _NAMES_AN_IMAGE(label) and "/" not in media_type and not is_other_than_image(url)
        return described if is_image else Kind.RELATED
    return described


def may_name_another_thing(label: str) -> bool:
    return bool(_NAMES_ANOTHER_THING(label := label.strip(" .:")) or _NAMES_A_COLLECTION(label))


def labelled_kind(url: str, labels: list[str], media_type: str = "", *, is_vouched: bool = False) -> Kind:
    """As `kind_of`, but a link with a label ranks below the others unless the label says it is the item's.

    `is_vouched` means that the format itself marks the link as the item's.
    """
    labels = [label.strip(" .:") for label in labels if label.strip(" .:")]
    kind = max(kind_of(url, label, media_type) for label in labels or [""])
    if kind > Kind.FILE or not labels:
        return kind
    if any(map(_NAMES_ANOTHER_THING, labels)):
        return Kind.RELATED
    if any(map(_NAMES_A_COLLECTION, labels)):
        return Kind.UNSURE
    return kind if is_vouched or any(map(names_the_item, labels)) else Kind.UNSURE


def is_page(url: str) -> bool:
    """Most of a provider's pages differ only in a final number, so one answer serves them all."""
    stem = url.rstrip("0123456789")
    return _is_numbered_page(stem) if stem != url and stem[-1] in "/=:-_" else _is_inner_page(url)


def has_item_number(url: str) -> bool:
    """Whether it has a digit after its host, as nearly every address of one item among many does."""
    return bool(re.search(r"://[^/?#]*[/?#]\D*\d", url))


def is_site_root(url: str) -> bool:
    return bool(_FRONT_PAGE(url))


def may_be_image(text: str) -> bool:
    """A quick test that spares most links and field names the search for a thumbnail or a manifest."""
    text = text.lower()
    return "thumb" in text or "manifest" in text or ".jpg" in text or "/tn" in text or " " in text


def is_shown_image(url: str, media_type: str = "") -> bool:
    """Whether its media type, or else its address, names a kind of image that browsers show."""
    return bool(_SHOWN_IMAGE(media_type) or (not is_other_than_image(url) and _SHOWN_IMAGE(url)))


def is_other_than_image(url: str) -> bool:
    """Whether its extension shows what browsers do not show as an image. A service may make one of it."""
    extension = url.lower().rpartition(".")[2]
    return extension in _NOT_SHOWN_AS_IMAGES and "?" not in url and "thumb" not in url.lower()


def is_avatar(image: str) -> bool:
    """Blogs attach the author's portrait to each post."""
    return bool(re.search(r"gravatar\.com/|[/.](?:avatars?|profile_images|userpics?)[/.]", image))


def classified(texts: Iterable[str]) -> list[Address]:
    """The web addresses among some identifiers, each with its kind. A bare DOI counts as its address."""
    urls = (url for text in texts for url in (split_links(text) if is_web(text) else [doi_url(text)]))
    return [(kind_of(url), url) for url in urls if url]


def best_url(addresses: Iterable[Address], hosts: Iterable[str] = ()) -> str | None:
    """The first address of the best kind, other than those of the collections that hold the item."""
    others = {url.rstrip("/") for url in hosts}
    usable = [one for one in addresses if one[0] < Kind.THUMBNAIL and one[1].rstrip("/") not in others]
    usable = [one for one in usable if not _IS_ONLY_A_NAME(one[1])]
    best = min(usable, key=_rank) if len(usable) > 1 else next(iter(usable), None)
    if not best:
        return None
    url = first_link(best[1])
    return _REPEATED_RESOLVER.sub("", url).rstrip(".,;") if "doi.org/" in url else url


def doi_url(text: str) -> str | None:
    doi = _DOI(next(split_identifiers([text])).rstrip(".,;"))  # the punctuation of a citation
    return doi and f"https://doi.org/{doi[1].replace('#', '%23').replace('?', '%3F')}"


def _rank(address: Address) -> tuple[bool, Kind, int]:
    kind, url = address
    if kind is Kind.UNSURE:
        return is_site_root(url), kind, kind_of(url)
    # A real DOI comes before a page that only ranks as one.
    return is_site_root(url), kind, kind is Kind.DOI and not _PATH(url.lower())


def _is_inner_page(url: str) -> bool:
    return kind_of(url) is Kind.PAGE and not is_site_root(url)


@lru_cache(maxsize=256)
def _is_numbered_page(stem: str) -> bool:
    return _is_inner_page(f"{stem}1")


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
