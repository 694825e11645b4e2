"""The roles that a name can have. Source: the MARC Code List for Relators."""

from collections.abc import Iterable
from functools import lru_cache

# The terms that are places in MODS, and their codes.
ROLES = {
    **{"creator": "cre", "author": "aut", "contributor": "ctb", "artist": "art", "cartographer": "ctg"},
    **{"composer": "cmp", "editor": "edt", "engraver": "egr", "illustrator": "ill", "interviewee": "ive"},
    **{"interviewer": "ivr", "photographer": "pht", "printer": "prt", "scribe": "scr", "translator": "trl"},
    **{"former owner": "fmo", "thesis advisor": "ths", "funder": "fnd"},
}
NAME_PLACES = {*(role.replace(" ", "_") for role in ROLES), "subject_name"}  # the places that hold names
_CREATOR_TERMS = ("creator", "author", "artist", "cartographer", "composer", "photographer")
_CREATORS = {*_CREATOR_TERMS, *(ROLES[term] for term in _CREATOR_TERMS), "joint author", "dissertant", "dis"}
_HELPER_TERMS = ("contributor", "editor", "translator", "thesis advisor", "funder")
_HELPERS = {*_HELPER_TERMS, *(ROLES[term] for term in _HELPER_TERMS)}
# Those who only owned or handled one copy, or whom the work is for or about.
_NO_PART = {
    *("former owner", "fmo", "owner", "own", "donor", "dnr", "depositor", "dpt", "bookseller", "bsl"),
    *("seller", "sll", "binder", "bnd", "repository", "rps", "inscriber", "ins"),
    *("addressee", "recipient", "rcp", "honoree", "honouree", "hnr", "dedicatee", "dte", "depicted", "dpc"),
    *("sitter", "subject", "donated by", "gift of", "previous owner", "provenance"),
    *("adressat", "adressatin", "gefeierter", "gefeierte", "widmungsempfänger", "widmungsempfängerin"),
    *("vorbesitzer", "vorbesitzerin", "früherer eigentümer", "dargestellter", "dargestellte"),
    *("destinataire", "dédicataire", "ancien possesseur", "donateur"),
    *("destinatario", "dedicatario", "antiguo poseedor", "possessore", "donante", "donatore"),
}


def is_creator(roles: Iterable[str]) -> bool:
    """Whether any of these terms, codes or relator URIs makes a name a creator and not a contributor."""
    return any(_term(role) in _CREATORS for role in roles)


def is_contributor(role: str) -> bool:
    """Whether a label or role is known not to be a maker's, unlike "engraver" or one that we do not know."""
    return _term(role) in _HELPERS or _term(role) in _NO_PART


def has_no_part_in_work(roles: list[str]) -> bool:
    return bool(roles) and all(_term(role) in _NO_PART for role in roles)


@lru_cache(maxsize=1024)
def _term(role: str) -> str:
    return role.rpartition("/")[2].lower().strip(" .,:")
