"""The one licence or statement on which all that a record says of its rights agrees.

A wrong licence is far worse than none. So the words around a name must be known to be harmless, and a
word that is not known gives no address.
"""

import re
import time
from collections.abc import Sequence

from haywain.metadata.dates.spelling import fold
from haywain.metadata.rights import (
    IN_COPYRIGHT,
    Sentence,
    as_words,
    conditions_of,
    read_sentence,
    without_own_words,
)

_LONGEST = 5000  # characters; more is a contract, and slow to search
sentences_of = re.compile(r"(?<=[.!?])\s+(?=[A-Z©])|(?<![:\s])[ \r]*\n").split
_days = re.compile(r"(?<![\w=.-])20\d\d(?:-?[01]\d(?:-?[0-3]\d)?)?(?![\d-])").findall
_SHORT_LABEL = re.compile(r"(\w+(?: \w+)?):\s").match  # as in "Images: CC0"

# The words of a label that says only that these are rights, and not what they are the rights of.
_LABELS = """access and cc commons condition conditions copyright creative info information licence license
licensing lizenz local of on reproduction restriction restrictions reuse right rights standard standardized
statement statements rightsstatement rightsstatements org status terms uri url usage use useandreproduction
restrictiononaccess dc dcterms field full governing link note notes"""
_LABEL_WORDS = frozenset(_LABELS.split())
# The words of the usual notices. None of them denies, limits, or names a part of the item.
_NOTICES = """a also an any anyone appropriate are article as at attributed attribution author authors
available be book by c can cited code collection collections copies copy courtesy creation credit credited
deed details digital distributed distribution document download for free full further generic give given
has have held holder http https image images in international is issued it item its legal licenced licensed
link long made make marked material may medium more nr object open openaccess original owner paper permits
permitted photo please properly provided publication published released research resource s see share shared
should source specified subject the thesis they this to under universal unported unrestricted version view
visit which with work works you
dieses werk ist steht lizenziert unter einer der die das und
cette ce oeuvre document est mise mis disposition selon les termes sous de du des la le
esta este obra bajo una licencia internacional sob uma licenca quest opera distribuita con licenza e y"""
_HARMLESS = _LABEL_WORDS - {"restriction", "restrictions"} | frozenset(_NOTICES.split())
# Phrases that are harmless as a whole, though a word in them is not.
_HARMLESS_PHRASE = re.compile(
    r"\b(?:(?:except where|unless) otherwise (?:noted|stated|indicated)|you have permission"
    r"|(?:information|questions) (?:about|on|regarding) (?:the )?copyright"
    r"|some rights reserved|in the (?:full )?catalog(?:ue)? record|if no source is given"
    r"|no (?:access )?restrictions?(?: on access)?|info eu repo semantics \w+access)\b"
)
_IS_FREE = re.compile(
    r"\b(?:public domain(?: dedication)?|gemeinfrei|domaine public|no rights reserved"
    r"|(?:not in|out of|no known|no) copyright(?: restrictions)?)\b"
)
denies_freedom = re.compile(r"\bnot (?:in )?(?:the )?public domain|public ?domain (?:no?|false|0)$").search
DENIAL_OF_COPYRIGHT = re.compile(
    r"\b(?:not|no|no longer|out of|free (?:of|from))"
    r" (?:known |in |under |protected by |subject to )?copyright\w*"
    r"(?!\w| (?:holder|owner|infring))|copyright(?: has)? expired|copyright.free"
)
_CLAIM = re.compile(
    r"copyr|\b(?:copr|c \d{4}|own(?:s|ed)|retain\w*|rights? (?:\w+ )?(?:held|holders?|owners?))\b|protect"
    r"|\b(?:all|the|their|literary) rights\b(?! statement)|\bbelongs? to|property"
    r"|reserv|vorbehalt|geschutzt|urheber|droits? d auteur|derechos"
).search
# What goes with "Copyright not evaluated" and "Copyright undetermined", and claims nothing.
_DOUBT = re.compile(
    r"\bcopyright(?: and related rights)?(?: status)?(?: of (?:this|the) \w+)?"
    r" (?:has |is )?(?:not (?:been )?(?:evaluated|determined)|undetermined|unknown)\b"
)
_FIELD_OF_RIGHTS = re.compile(
    r"(?<!w)rights|copyright|licen[cs]|lizenz|restrict|permission|embargo|rechte|droits|derechos"
    r"|\b(?:(?:re|\w+of)?use|usage|useand\w+|nutzung\w*|access conditions?|governing)\b"
).search
# Capitals make a word pass for a name, and prose may stand beside a statement, but never with one of these.
_OTHER_SCOPE = re.compile(
    r"metada|metadon|\b(?:data\w*|daten|records?|abstracts?|aids?|descriptions?|thumbnails?)\b"
    r"|[ck]atalog|bibliogra"
).search
_OTHER_TERMS = re.compile(
    r"reserv|riserv|vorbehalt|restrict|embargo|closed|permission|prohibit|forbid|commerc|deriv|protect|unknown"
    r"|\b(?:no|not|non|only|nur|kein\w*|nicht|except|exclu\w+|rr|nc|nd|sa|alike|pd|\w?gpl|gfdl|odbl|ogl|mit)\b"
    r"|\b(?:users|members|staff|students|subscribers|campus)\b"
).search
_LICENCE = re.compile(r"licen[sczt]|lizenz|creative ?commons|rightsstatements|\bcc\b").search
_OWNER = re.compile(r"librar|biblio|universi|muse[eou]|archiv|institut|college|copyright|courtesy").search


def is_scope(label: str) -> bool:
    """Whether a label, such as a displayLabel or MARC's $3, may say what a text about rights applies to."""
    return not all(word in _LABEL_WORDS or word.isdecimal() for word in as_words(label).split())


def speaks_of_rights(label: str) -> bool:
    """Whether a field or a note of this name is about rights, copyright, a licence, use or restrictions."""
    return bool(_FIELD_OF_RIGHTS(as_words(label)))


def is_claim(label: str, text: str) -> bool:
    """Whether the text claims copyright by where it stands, as a name does under "Copyright holder"."""
    words = as_words(text)
    return bool(re.search(r"copyright|rights ?(?:holder|owner)", as_words(label))) and not (
        read_sentence(text).addresses or _IS_FREE.search(words) or _DOUBT.search(words)
    )


def names_other_thing(label: str) -> bool:
    """Whether it plainly speaks of the metadata, or of something else that is not the item."""
    return bool(_OTHER_SCOPE(fold(label)))


def today() -> str:
    return time.strftime("%Y%m%d", time.gmtime())


def days_to_come(text: str, after: str = "") -> list[str]:
    """Beside a licence, it may start only then. Each sorts as `today` does, though it may be only a year."""
    days = (day.replace("-", "") for day in _days(text)) if "20" in text else ()
    return [day for day in days if day > (after or today())]


def agreed_rights(texts: Sequence[str]) -> str | None:
    if sum(map(len, texts)) > _LONGEST:
        return None
    sentences = [(part, read_sentence(part)) for text in texts for part in sentences_of(text)]
    addresses = {address for _, sentence in sentences for address in sentence.addresses}
    if any("/licenses/" in one for one in addresses):
        addresses.discard(IN_COPYRIGHT)  # a licence implies it
    if len(addresses) != 1 or not (address := addresses.pop()):
        return None
    return address if all(_agrees(*sentence, address) for sentence in sentences) else None


def _agrees(text: str, sentence: Sentence, address: str) -> bool:
    if any(conditions != conditions_of(address) for conditions in sentence.unversioned):
        return False
    rest = _HARMLESS_PHRASE.sub("", without_own_words(sentence.rest, address))
    is_in_copyright = "/InC" in address
    words = as_words(text)
    if (
        DENIAL_OF_COPYRIGHT.search(words) or _DOUBT.search(words)
        if is_in_copyright
        else denies_freedom(words)
    ):
        return False
    if "/NoC" in address and "not evaluated" in rest:
        return False
    if is_in_copyright:
        rest = rest.replace("all rights reserved", "")
    if not (is_in_copyright or "/licenses/" in address):
        rest = (_DOUBT if "/CNE/" in address or "/UND/" in address else _IS_FREE).sub("", rest)
        if "©" in text or _CLAIM(rest):
            return False
    if _OTHER_SCOPE(rest) or _IS_FREE.search(rest):
        return False
    names_rights = bool(sentence.addresses or sentence.unversioned)
    if names_rights and re.search(r"\?(?!\w)", text):  # the cataloguer's doubt, and no query of an address
        return False
    if names_rights and (label := _SHORT_LABEL(text)) and is_scope(label[1]) and label[1].lower() in rest:
        return False
    if "rightsstatements" in address and not names_rights:
        return not _LICENCE(rest)  # a statement grants nothing, so a holder's terms of use may go with it
    if _LICENCE(sentence.links) or _OTHER_TERMS(sentence.links) or "metada" in sentence.links:
        return False
    unknown = [word for word in rest.split() if word not in _HARMLESS and not word.isdecimal()]
    return not unknown or _is_credit(text, rest, unknown, names_rights)


def _is_credit(text: str, rest: str, unknown: list[str], names_rights: bool) -> bool:
    """Whether the unknown words are only the name of a person or an institution."""
    if _OTHER_TERMS(rest) or (_LICENCE(rest) and not names_rights) or any("." in word for word in unknown):
        return False
    capitalised = {fold(word) for word in re.findall(r"[^\W_]+", text) if word != word.lower()}
    others = sum(word not in capitalised for word in unknown)
    has_owner = "©" in text or bool(_OWNER(rest))
    if names_rights:  # what stands before a colon is the part that has the licence
        label = as_words(text.rpartition(": ")[0]).split()
        return has_owner and not others and set(label).isdisjoint(unknown)
    return others <= 1 if has_owner or "collection" in rest else not others and len(unknown) > 1
