"""What MARC 21 fields say. Both the record's fields and its MODS are made from these functions."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from haywain.metadata import languages
from haywain.metadata.addresses import Kind, labelled_kind, names_permalink, names_the_item
from haywain.metadata.dates.spelling import fold
from haywain.metadata.links import split_links
from haywain.metadata.marc import tags, unimarc
from haywain.metadata.marc.fields import NON_SORTING, Field, Marc, Subfield, trim, without_marks
from haywain.metadata.mods import ATTACHED_ARTICLES
from haywain.metadata.roles import has_no_part_in_work
from haywain.metadata.text import one_line

# The subfields that begin a part of a title, with the punctuation before it where the record has none.
_TITLE_PARTS = {"b": ("subTitle", " : "), "n": ("partNumber", ". "), "p": ("partName", ". ")}
TITLE_CODES = "abdfgklmnoprst"
TITLE_START = "tk"  # after a name: a title, or a form such as "Treaties, etc."
_PUNCTUATION = ".,:;/=?!،؛"
_CLOSINGS = tuple(_PUNCTUATION)
# The words that say a link leads to the whole work. Parts and companions have too many names to list.
_WHOLE_WORDS = """
full text fulltext complete entire online on line electronic digital digitized digitised version copy edition
resource item object document book ebook e journal manuscript image images streaming pdf epub html free open
access available view read link click here connect download catalog record url doi handle urn volltext
digitalisat kostenfrei texte integral ligne acces numerique numerisee texto completo linea acceso testo
volledige tekst fulltekst plny pełny полный текст 全文
"""
_WHOLE = frozenset(fold(_WHOLE_WORDS).split())
_PROVIDER_WORDS = {"digital", "library", "internet", "project", "university", "press", "repository", "core"}
_LINKING_WORDS = frozenset(("the", "this", "to", "of", "at", "via", "for", "en", "au", "al", "zum"))
# In an equation, a single letter or a number stands beside the sign.
_PARALLEL = re.compile(
    r"(?:^|(?<!\b[A-Za-z]) )= (?=\S)(?![\d.]+(?: [a-z]|\W*$)|[a-z]\b[^'’ ]|[a-z]+\d)"
).split
_AFTER_MEDIUM = re.compile(r"[^\]]*\]+([ .,:;=]+[^\s.,:;=/(\[].*?(?: /|$))").match
_ISBN = re.compile(r"[\dXx-]{9,}").match
_LINK_ORDER = {"0": 0, "1": 2}  # by the second indicator of 856: the resource, unstated, a version of it


class Link(NamedTuple):
    kind: Kind
    url: Subfield
    field: Field


def as_marc21(marc: Marc) -> Marc:
    return unimarc.to_marc21(marc) if unimarc.is_unimarc(marc) else marc


def is_related_work(field: Field) -> bool:
    """Whether an added entry names another work, or one within this one, and not a contributor or a title."""
    if field.tag in ("700", "710", "711"):
        return field.has("ti")
    return field.tag == "730" or (field.tag == "740" and (field.second == "2" or field.has("i")))


def title_parts(field: Field) -> list[tuple[str, str]]:
    """Each part under its name in MODS, with the punctuation that leads to the next."""
    parts: list[tuple[str, str]] = []
    opening = ""  # a bracket that opens in what is left out
    closing = None  # of a statement of responsibility, which replaces the slash that led to it
    for part in field.subfields:
        code, text = part.code, part.text
        if code in "ch" and parts and _unclosed(text) < 0 < sum(_unclosed(each) for _, each in parts):
            # The title's bracket closes in what is left out, as in "[Mill $h [graphic]]".
            words = parts[-1][1].rstrip(" ,:;/=")
            parts[-1] = parts[-1][0], f"{words}]{parts[-1][1][len(words) :]}"
        if code in "ch":
            opening = "[" * _unclosed(text)
        if code == "c":
            closing = text[len(text.rstrip(" .;:=")) :]
        elif code == "h" and parts:  # "[microform] :" is no part of the title, but its punctuation is
            more = _AFTER_MEDIUM(text)  # and so are words that lack a subfield of their own
            rest = more[1] if more else text[len(text.rstrip(" " + _PUNCTUATION)) :]
            parts[-1] = parts[-1][0], parts[-1][1] + rest
        elif code in TITLE_CODES:
            text, opening = opening + text, ""
            if not parts:
                parts.append(("title", text))
                continue
            if closing is not None and parts[-1][1].endswith("/"):
                parts[-1] = parts[-1][0], parts[-1][1].rstrip(" /") + closing
            closing = None
            name, joint = _TITLE_PARTS.get(code, ("", " ; " if code == "a" else " "))
            last = without_marks(parts[-1][1]).rstrip("\u200e\u200f\u202c")
            before = parts[-1][1] + (" " if last.endswith(_CLOSINGS) or text[0] in ":;=" else joint)
            parts[-1:] = [(parts[-1][0], before), (name, text)] if name else [(parts[-1][0], before + text)]
    return parts


def parallel_titles(field: Field) -> list[list[tuple[str, str]]]:
    """The parts of the title proper, then of each title in another language, which follows " = "."""
    titles: list[list[tuple[str, str]]] = [[]]
    is_parallel = False
    for name, text in title_parts(field):
        for n, piece in enumerate(_PARALLEL(text) if name == "subTitle" else [text]):
            if piece and (n or is_parallel):
                main, _, rest = piece.partition(" : ")
                titles.append([("title", main), ("subTitle", rest)])
            elif piece:
                titles[-1].append((name, piece))
        is_parallel = text.rstrip().endswith("=")
    return titles


def imprint_text(part: Subfield) -> str:
    """Brackets may span several subfields, as in [London : Smith, 1990]. Each end gets a pair."""
    return _balanced(trim(part.text))


def _balanced(text: str) -> str:
    unclosed = _unclosed(text)
    return "[" * -unclosed + text + "]" * unclosed


def _unclosed(text: str) -> int:
    return text.count("[") - text.count("]")


def title(field: Field) -> str:
    return trim(one_line("".join([text for _, text in title_parts(field)])))


def non_sorting(field: Field, text: str) -> tuple[str, str]:
    """The article that begins a title, by its marks or by the indicator's count, and the rest."""
    if (marked := NON_SORTING.match(text)) and trim(text[marked.end() :]):
        article, rest = marked[marked.lastindex or 0], text[marked.end() :]
        return f"{article} " if rest.startswith(" ") else article, trim(rest)
    text = trim(text)
    digit = field.first if field.tag in tags.NON_FILING_FIRST else field.second
    if field.tag not in tags.NON_FILING_FIRST + tags.NON_FILING_SECOND or digit not in tuple("123456789"):
        return "", text
    # MARC counts an accent as a character. A count that would cut a word is the cataloguer's slip.
    for length in range(min(int(digit), len(text) - 1), 0, -1):
        article = text[:length]
        counted = int(digit) in (length, len(unicodedata.normalize("NFD", article)))
        ends_word = unicodedata.category(article[-1])[0] in "PZ" or article[-1] in "ʻʼ"
        if counted and (ends_word or article in ATTACHED_ARTICLES):
            return article, text[length:]
    return "", text


def name_type(field: Field) -> str | None:
    return "family" if field.first == "3" and field.tag[1:] == "00" else tags.NAME_TYPES.get(field.tag[1:])


def name_parts(field: Field) -> list[Subfield]:
    """Without the role, or the title that may follow. A person's $j, as in "Pupil of", makes it another's."""
    codes = "acdegnq" if name_type(field) == "conference" else "abcdgjnq"
    parts = []
    for part in field.subfields:
        if part.code in TITLE_START:
            break
        if part.code in codes:
            parts.append(part)
    return parts


def join_name(field: Field, parts: list[Subfield]) -> str:
    """With the commas and full stops that UNIMARC and some MARC 21 leave out."""
    text = ""
    for one in parts:
        code, part = one.code, one.text
        if not text or text[-1] in ",:;(،" or part[0] == "(":
            joint = " "
        elif name_type(field) in ("personal", "family"):
            joint = ", " if code in "acdj" and not text.endswith(("\u200f", "\u202c")) else " "
        else:
            joint = ". " if code == "b" and text[-1] != "." else " "
        is_fuller_form = code == "q" and name_type(field) == "personal"
        text += f" ({part})" if is_fuller_form and "(" not in part else joint + part
    return _balanced(trim(one_line(text)))


def name(field: Field) -> str:
    return join_name(field, name_parts(field))


def roles(field: Field) -> tuple[list[str], list[str]]:
    """A name's relator terms, and its relator codes or their URIs. An 880 has those of its twin, if any."""
    if field.twin and any(of_twin := roles(field.twin)):
        return of_twin
    if not field.has("je4"):
        return [], []
    return field.texts("j" if name_type(field) == "conference" else "e"), field.texts("4")


def is_main_entry(field: Field) -> bool:
    """Whether a name is 1XX, unless its roles say that it had no part in making the work."""
    terms, codes = roles(field)
    return field.tag[0] == "1" and not has_no_part_in_work(terms + codes)


def heading(field: Field) -> str:
    """A subject or an added entry without its subdivisions: a name, a title, both, or a term."""
    if name_type(field):
        work = title(field.split_at(TITLE_START)[1]) if field.has(TITLE_START) else ""
        return ". ".join(filter(None, (name(field), work))).replace(".. ", ". ")
    return field.text("abcd") if field.tag in tags.SUBJECT_TERMS else title(field)


def heading_parts(field: Field) -> list[Subfield]:
    """The subfields of which `heading` is made."""
    if name_type(field):
        return name_parts(field) + (
            field.split_at(TITLE_START)[1].parts(TITLE_CODES) if field.has(TITLE_START) else []
        )
    return field.parts("abcd" if field.tag in tags.SUBJECT_TERMS else TITLE_CODES)


def identifiers(field: Field, codes: str = "a") -> Iterator[tuple[str, str, Subfield]]:
    """The type and text of each identifier in these subfields."""
    kind = tags.IDENTIFIERS.get(field.tag + field.first) or tags.IDENTIFIERS[field.tag] or field.text("2")
    for part in field.parts(codes):
        text = part.text.rstrip(" :;")
        if kind == "isbn" and (number := _ISBN(text)):  # a binding may follow
            text = number[0]
        yield "oclc" if text.startswith("(OCoLC)") else kind.lower(), text, part


def language_codes(part: Subfield) -> list[str]:
    """Before 2001, one subfield held several codes, as in "engfreger"."""
    text = part.text.rstrip(".")
    is_packed = re.fullmatch(r"(?:[a-z]{3}[ ,;/]*)+|(?:[A-Z]{3}[ ,;/]*)+", text)
    if not is_packed or (len(text) > 3 and languages.is_name(text)):
        return [text]
    return re.findall("[a-z]{3}", text.lower())


def work_languages(marc: Marc) -> list[str]:
    """From 008 and 041."""
    listed = [
        code for field in marc.tagged("041") for part in field.parts("ad") for code in language_codes(part)
    ]
    coded = marc.code("008", 35, 3).lower()
    is_vague = listed and coded in ("mul", "und", "zxx")
    return [
        *dict.fromkeys([coded, *listed] if len(coded) == 3 and coded.isalpha() and not is_vague else listed)
    ]


def links(marc: Marc) -> list[Link]:
    """The addresses in 856, with the best for people first."""
    found = []
    for field in marc.tagged("856"):
        labels = field.texts("3xyz")
        for url in (one for part in field.parts("u") for one in _each_address(part)):
            is_known = partial(_is_known, marc, field, url.text)
            # `_is_whole` judges $3, and $x is a note for staff.
            is_vouched = field.has("3") or not field.has("yz") or any(map(is_known, field.texts("yz")))
            kind = labelled_kind(url.text, labels, field.text("q"), is_vouched=is_vouched)
            if not _is_whole(field, is_known) and kind not in (Kind.THUMBNAIL, Kind.MANIFEST):
                kind = Kind.RELATED  # a related resource, or only a part of this one
            found.append(Link(kind, url, field))
    return sorted(found, key=_link_rank) if len(found) > 1 else found


def _link_rank(link: Link) -> tuple[Kind, int, bool]:
    return link.kind, _LINK_ORDER.get(link.field.second, 1), not names_permalink(link.field.joined("3yz"))


def _each_address(part: Subfield) -> list[Subfield]:
    return [Subfield(part.code, link, part.element) for link in split_links(part.text)] or [part]


def _is_whole(link: Field, is_known: Callable[[str], bool]) -> bool:
    """$3 names the part that a link leads to. $y and $z are free text, and count under a blank indicator."""
    if link.second in ("2", "3", "4"):
        return False
    if link.second not in ("0", "1"):
        notes = link.texts("z")
        texts = link.texts("y") or ([] if link.has("3") or any(map(names_the_item, notes)) else notes)
        if texts and not any(_WHOLE & set(_words(one)) or "http" in one or is_known(one) for one in texts):
            return False
    part = link.text("3")
    is_run = link.second == "0" and re.search(r"\d\)? ?-$|\d{4}\)? ?-", part)  # of a serial, as in v.1-
    return bool(not part or is_run or is_known(part))


def _is_known(marc: Marc, link: Field, url: str, label: str) -> bool:
    """Whether the label means the whole work. The work's title or the provider's name will do too."""
    words, host = _words(label), _words("".join(url.split("/")[2:3]))
    own = {word for field in marc.tagged("245") for word in _words(title(field))}
    rest = set(words) - _WHOLE - _LINKING_WORDS - own
    runs = [*((word,) for word in rest if len(word) > 3), *pairwise(words)]
    in_host = {word for run in runs if "".join(run) in host for word in run}
    in_host |= {word for word in rest for name in host if len(name) > 4 and word.startswith(name)}
    if link.second == "0" and "doi" in host and _PROVIDER_WORDS & set(words) and "".join(words).isalpha():
        return True  # the address of a DOI does not name its provider
    return "".join(words) in host or not rest or bool(in_host and rest <= in_host | _PROVIDER_WORDS)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", fold(text))
