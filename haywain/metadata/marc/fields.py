"""The parts of a MARC record, and the removal of cataloguing punctuation from their text."""

import re
from collections.abc import Container, Sequence

import msgspec
from lxml import etree

from haywain.metadata.text import add, field_name, one_line, without_markup
from haywain.metadata.values import text_of
from haywain.record import Fields
from haywain.xml import Element, local_name

NAMESPACE = "http://www.loc.gov/MARC21/slim"
NO_ELEMENT = etree.Element("none")  # for the parts of a record that was not read from XML

# $6 links a field to its twin in another script: tag, occurrence number, script.
_LINKAGE = re.compile(r"(\d{3})(?:-(\d+))?(?:/([^/]*))?").search
_IS_STAND_IN = re.compile(r"<>\W*").fullmatch  # OCLC's, for text that is only in another script
_SCRIPTS = {"(2": "Hebr", "(3": "Arab", "(4": "Arab", "(B": "Latn", "(N": "Cyrl", "(S": "Grek"}

# Around words that do not sort: the control characters of MARC 21 and UNIMARC, and German practice.
# << and >> also stand for quotation marks, so they count only around an article or a particle.
_PARTICLE = r"(?:[^<>\s\u0400-\u04ff]{1,4}|(?i:eine[mnrs]|dell['’aeo]|degli))"
NON_SORTING = re.compile(
    rf"[\x88\x98]([^\x89\x9c]*)[\x89\x9c]|<<({_PARTICLE}(?: (?![A-Z]){_PARTICLE}){{0,2}} ?)>>|¬([^¬]*)¬"
)
_STRAY_MARKS = re.compile("[\x88\x89\x98\x9c]")
_SPACE = " \xa0\u200e\u200f\u202a\u202b\u202c"  # with the direction marks around right-to-left text
_CLOSING = _SPACE + ",:;/=،؛"
_ABBREVIATIONS = {"bros", "cent", "corp", "dept", "etc", "ill", "inc", "ltd", "univ", "vol", "vols"}


class Subfield(msgspec.Struct, gc=False):
    code: str
    text: str
    element: Element


class Field(msgspec.Struct, gc=False):
    """A data field. One in another script (880) has the tag of the field that it is linked to."""

    tag: str
    first: str  # the indicators
    second: str
    subfields: list[Subfield]
    element: Element
    pair: str | None = None  # the number that it shares with its twin
    script: str | None = None  # ISO 15924
    is_alternate: bool = False
    twin: "Field | None" = None  # of one in another script

    def parts(self, codes: str) -> list[Subfield]:
        return [part for part in self.subfields if part.code in codes]

    def has(self, codes: str) -> bool:
        for part in self.subfields:  # noqa: SIM110, as any() takes three times as long
            if part.code in codes:
                return True
        return False

    def texts(self, codes: str) -> list[str]:
        return [text for part in self.subfields if part.code in codes and (text := trim(part.text))]

    def joined(self, codes: str) -> str:
        """The subfields as one text, with its closing punctuation."""
        return one_line(" ".join([part.text for part in self.subfields if part.code in codes]))

    def text(self, codes: str) -> str:
        return trim(self.joined(codes))

    def split_at(self, codes: str) -> tuple["Field", "Field"]:
        """What comes before the first such subfield, and the rest."""
        at = next((n for n, part in enumerate(self.subfields) if part.code in codes), len(self.subfields))
        replace = msgspec.structs.replace
        return replace(self, subfields=self.subfields[:at]), replace(self, subfields=self.subfields[at:])


class Marc(msgspec.Struct, gc=False):
    controls: dict[str, str]  # the leader and the control fields, untrimmed because positions count
    fields: list[Field]
    element: Element
    by_tag: dict[str, list[Field]]

    def add(self, field: Field) -> None:
        for part in field.subfields:
            if part.code == "6":
                _link(field, part.text)
                self._pair(field)
                break
        self.fields.append(field)
        self.by_tag.setdefault(field.tag, []).append(field)

    def _pair(self, field: Field) -> None:
        for other in self.tagged(field.tag) if field.pair else ():
            if other.pair == field.pair and other.is_alternate != field.is_alternate:
                alternate, twin = (field, other) if field.is_alternate else (other, field)
                alternate.twin = twin

    def tagged(self, tag: str) -> Sequence[Field]:
        return self.by_tag.get(tag, ())

    def code(self, tag: str, start: int, length: int = 1) -> str:
        """Character positions of the leader or a control field."""
        return self.controls.get(tag, "")[start : start + length]


def is_marc(element: Element) -> bool:
    """Told by its shape, because many providers leave out the namespace or use one of their own."""
    return local_name(element) == "record" and (
        element.tag == f"{{{NAMESPACE}}}record"
        or next(element.iterchildren("{*}leader", "{*}controlfield", "{*}datafield"), None) is not None
    )


def parse(record: Element, only: Container[str] | None = None, values: Fields | None = None) -> Marc:
    """`only` names the data fields that are wanted. `values` is given every text, by tag and code."""
    marc, values = Marc({}, [], record, {}), {} if values is None else values
    for element in record.iterchildren("*"):
        tag, parts = element.get("tag") or local_name(element), element[:]
        name = field_name(tag)
        if not parts:
            marc.controls.setdefault(tag, element.text or "")
            add(values, name, element.text)
            continue
        is_wanted, subfields = only is None or tag in only, []
        for part in parts:
            code = part.get("code")
            if not (code or isinstance(part.tag, str)):  # a comment
                continue
            if text := text_of(part) if len(part) else (part.text or "").strip():
                code = code or "?"
                values.setdefault(name + code.lower(), []).append(text)
                if is_wanted:
                    subfields.append(
                        Subfield(code, plain(text) if "&" in text or "<" in text else text, part)
                    )
        if is_wanted:
            marc.add(Field(tag, element.get("ind1") or " ", element.get("ind2") or " ", subfields, element))
    return marc


def _link(field: Field, linkage: str) -> None:
    if link := _LINKAGE(linkage):
        field.pair = link[2] if link[2] and int(link[2]) else None  # 00 means that it has no twin
        if field.tag == "880":
            script = link[3] or ""
            field.tag, field.is_alternate = link[1], True
            field.script = script if len(script) == 4 and script.isalpha() else _SCRIPTS.get(script)


def plain(text: str) -> str:
    """Without the character references that stand in for what MARC-8 lacks, or a vendor's HTML."""
    if text.startswith(("http://", "https://")):
        return text
    if _IS_STAND_IN(text):
        return ""
    # Of the marks for sorting, only ¬ cannot be taken for a tag or a control character.
    marked = NON_SORTING.sub(lambda match: f"¬{match[match.lastindex or 0]}¬", text)
    return text if (cleaned := without_markup(marked)) == marked else one_line(cleaned)


def without_marks(text: str) -> str:
    """The words between non-sorting marks stay."""
    if text.isprintable() and "<" not in text and "¬" not in text:  # the other marks are control characters
        return text
    return _STRAY_MARKS.sub("", NON_SORTING.sub(lambda match: match[match.lastindex or 0], text))


def trim(text: str) -> str:
    """Without non-sorting marks, or the ISBD punctuation that leads to the next subfield or ends a field."""
    text = without_marks(text).lstrip(_SPACE).rstrip(_CLOSING)
    if text[-1:] != "." or text[-2:] == "..":
        return text
    if text[-6:-1].isalpha() and len(text) > 5:  # longer than any abbreviation
        return text[:-1]
    word = text[:-1].rpartition(" ")[2].rpartition(".")[2].rpartition("-")[2]
    letters = word if word.isalpha() else "".join(filter(str.isalpha, word))
    # The full stop stays after an initial or a short abbreviation.
    is_short = 0 < len(letters) < 3 and letters.lower() != letters.upper() and word[-1] not in ")]0123456789"
    return text if is_short or word.lower() in _ABBREVIATIONS else text[:-1].rstrip(_SPACE)
