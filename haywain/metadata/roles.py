"""The roles that a name can have. Source: the MARC Code List for Relators."""

from collections.abc import Iterable

# The terms that are places in MODS, and their codes.
ROLES = {
    **{"creator": "cre", "author": "aut", "contributor": "ctb", "artist": "art", "cartographer": "ctg"},
    **{"composer": "cmp", "editor": "edt", "engraver": "egr", "illustrator": "ill", "interviewee": "ive"},
    **{"interviewer": "ivr", "photographer": "pht", "printer": "prt", "scribe": "scr", "translator": "trl"},
    **{"former owner": "fmo", "thesis advisor": "ths", "funder": "fnd"},
}
_CREATOR_TERMS = ("creator", "author", "artist", "cartographer", "composer", "photographer")
_CREATORS = {*_CREATOR_TERMS, *(ROLES[term] for term in _CREATOR_TERMS), "joint author", "dissertant", "dis"}


def is_creator(roles: Iterable[str]) -> bool:
    """Whether any of these terms, codes or relator URIs makes a name a creator and not a contributor."""
    return any(role.rpartition("/")[2].lower().strip(" .,") in _CREATORS for role in roles)
