"""The DCMI type that a word for a kind of resource means."""

import re

from haywain.metadata.dates.spelling import fold

# Besides its own name: the terms of MODS, RDA, DataCite, COAR, EU-repo, EDM and schema.org, and usual words.
# Spaces, accents and a plural in s make no difference.
_WORDS = {
    "Text": """article journalarticle researcharticle reviewarticle newsarticle scholarlyarticle
        peerreviewedarticle contributiontojournal contributiontoperiodical book ebook printedbook bookpart
        bookchapter booksection chapter bookreview review monograph thesis theses doctoralthesis phdthesis
        masterthesis mastersthesis bachelorthesis dissertation electronicthesisordissertation report
        technicalreport researchreport workingpaper discussionpaper preprint postprint conferencepaper
        conferenceproceeding proceeding datapaper patent manuscript codex letter correspondence diary diaries
        newspaper periodical journal magazine newsletter serial pamphlet essay editorial blogposting
        yearbook researchpaper anthology biography
        notatedmusic sheetmusic score musicalscore printedtext textresource
        texte texteimprime livre manuscrit these monographie monographieimprimee publicationenserieimprimee
        buch artikel aufsatz zeitschrift zeitung handschrift hochschulschrift druck anthologie biographie
        texto libro articulo tesis manuscrito revista livro artigo tese dissertacao
        testo articolo tesi manoscritto tekst boek proefschrift""",
    "Image": "bild imagen imagem immagine afbeelding",
    "StillImage": """photograph photo blackandwhitephotograph colorphotograph photographicprint negative
        postcard painting drawing engraving etching lithograph woodcut illustration picture map cartographic
        cartographicimage cartographicmaterial imagefixe photographie estampe dessin carte fotografie
        foto karte gemalde zeichnung fotografia mapa""",
    "MovingImage": """video film movie motionpicture videorecording audiovisual twodimensionalmovingimage
        imageanimee videoobject""",
    "Sound": """audio soundrecording soundrecordingmusical soundrecordingnonmusical audiorecording
        performedmusic spokenword podcast audioobject son ton tontrager sonido""",
    "Dataset": "data researchdata computerdataset cartographicdataset forschungsdaten jeudedonnees",
    "Software": "computerprogram sourcecode computationalnotebook logiciel",
    "InteractiveResource": "website",
    "PhysicalObject": """threedimensionalobject threedimensionalform artifact artefact realia sculpture
        coin medal specimen""",
    "Collection": "",
    "Event": "",
    "Service": "",
}
DCMI_TYPES = tuple(_WORDS)
_LONGEST = 200  # characters; more is prose, and slow to search
_COAR = {
    "Text": "18cf 6501 2df8fbb1 dcae04bc 2f33 3248 46ec db06 bdcc 7a1f 93fc 18gh 8042"
    " 816b 5794 efa0 ba08 0040",
    "Image": "c513",
    "StillImage": "ecc8 12cd",
    "MovingImage": "8a7e 12ce",
    "Sound": "18cc",
    "Dataset": "ddb1",
    "Software": "5ce6",
}
_TYPE_OF = {word: name for name, words in _WORDS.items() for word in (name.lower(), *words.split())}
_TYPE_OF |= {f"c{code}": name for name, codes in _COAR.items() for code in codes.split()}
_VOCABULARY = re.compile(
    r"^(?:https?://|info:)\S*[/#](?=[^/#])|^(?:doc-type|dcmi\w*|dctypes?):", re.IGNORECASE
)
# Words that leave a noun's type as it is, as in "annual reports". Any other may not, as in "radio reports".
_QUALIFIERS = """academic aerial annual bachelor bachelors black color colour conference digital doctoral
edited electronic experimental final government historical honors honours illuminated illustrated internal
journal magazine master masters medieval newspaper official online original peer phd printed project published
rare refereed research review reviewed s scholarly scientific senior statistical survey technical topographic
undergraduate unpublished white document documents visual work works
administrative records on line paginated unpaginated"""
_NOUN = re.compile(
    r"(article|book|report|thesis|theses|dissertation|manuscript|photograph|map|data|dataset)s?"
).fullmatch


def dcmi_types(text: str) -> list[str]:
    """Those that are known, of one term or of a list such as "Text; Image"."""
    if whole := _type_of(text):
        return [whole]
    found = (_type_of(part) for part in re.split("[;|]", text))
    return list(dict.fromkeys(filter(None, found)))


def _type_of(text: str) -> str | None:
    if len(text) > _LONGEST:
        return None
    term = _VOCABULARY.sub("", text.strip())
    if aside := re.fullmatch(r"(.+)\(([^()]*)\)\.?", term):  # as in "letters (correspondence)"
        found = _type_of(aside[1])
        return found if _word(aside[2]) == found or _only_qualify(_words(aside[2])) else None
    if found := _word(term):
        return found
    if len(choices := re.split(r"\s+or\s+", term)) > 1:
        types = set(map(_word, choices))
        return types.pop() if len(types) == 1 else None
    *qualifiers, noun = _words(term) or [""]
    return _word(noun) if _NOUN(noun) and _only_qualify(qualifiers) else None


def _words(term: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(term))


def _only_qualify(words: list[str]) -> bool:
    return set(words) <= set(_QUALIFIERS.split())


def _word(term: str) -> str | None:
    word = re.sub(r"[\W_]", "", fold(term))
    return _TYPE_OF.get(word) or _TYPE_OF.get(word.removesuffix("s"))
