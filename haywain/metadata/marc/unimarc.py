"""UNIMARC's main fields as their MARC 21 equivalents, so that one mapping serves both formats.

Source: IFLA's UNIMARC Bibliographic, and the Library of Congress's UNIMARC to MARC 21 conversion.
"""

import re
from itertools import groupby

from msgspec.structs import replace

from haywain.metadata.marc.fields import NON_SORTING, Field, Marc, Subfield

_PERSON = "a b>a c d>b f>d g>q p>u 4"
_BODY = "a b c>g d>n e>c f>d g>a h>a p>u 4"
_SUBDIVISIONS = "j>v x y>z z>y 2"
_IMPRINT = "a c>b d>c"
_TITLE = "a e>b h>n i>p"
_LINK = "a t v>g x y>z"

# UNIMARC tags, the MARC 21 tag with any indicators, and the subfields. `e>b` is $e as $b.
_FIELDS = [
    ("010", "020", "a z"),
    ("011", "022", "a y>z z>y"),
    ("013", "0242", "a z"),
    ("017", "0247", "a z 2"),
    ("035", "035", "a z"),
    ("073", "0243", "a z"),
    ("101", "041", "a c>h d>b"),
    ("200", "245", f"{_TITLE} c>a f>c g>c"),
    ("205", "250", "a b"),
    ("210", "260", _IMPRINT),
    ("214", "264", _IMPRINT),
    ("215", "300", "a c>b d>c e"),
    ("225", "490", "a v"),
    ("300 301 302 303 304 305 306 307 308 310 311 312 313 314 316", "500", "a"),
    ("317", "561", "a"),
    ("320", "504", "a"),
    ("326", "310", "a b"),
    ("327", "505", "a"),
    ("328", "502", "a b c d e"),
    ("330", "520", "a"),
    ("333", "521", "a"),
    ("410", "760", _LINK),
    ("430", "780", _LINK),
    ("440", "785", _LINK),
    ("451", "775", _LINK),
    ("452", "776", _LINK),
    ("461 463", "773", _LINK),
    ("464", "774", _LINK),
    ("500", "240", "a h>n i>p k>f m>l"),
    ("510", "246", _TITLE),
    ("512 513 514 515 516 517", "246", _TITLE),
    ("531", "210", "a b"),
    ("541", "242", _TITLE),
    ("600", "600", f"{_PERSON} {_SUBDIVISIONS}"),
    ("602", "6003", f"{_PERSON} {_SUBDIVISIONS}"),
    ("601", "610", f"{_BODY} {_SUBDIVISIONS}"),
    ("605", "630", f"a h>n i>p {_SUBDIVISIONS}"),
    ("606", "650", f"a {_SUBDIVISIONS}"),
    ("607", "651", f"a {_SUBDIVISIONS}"),
    ("608", "655", "a 2"),
    ("610", "653", "a"),
    ("675", "080", "a"),
    ("676", "082", "a"),
    ("680", "050", "a b"),
    ("686", "084", "a b 2"),
    ("700", "100", _PERSON),
    ("701 702", "700", _PERSON),
    ("720", "1003", _PERSON),
    ("721 722", "7003", _PERSON),
    ("710", "110", _BODY),
    ("711 712", "710", _BODY),
    ("852", "852", "a b j"),
    ("856", "856", "u q z 2>y"),
]
_SECOND_INDICATORS = {"214": {"0": "1", "1": "0", "2": "2", "3": "3", "4": "4"}, "856": {"0": "0", "2": "2"}}
_CODED_DATA = re.compile(r"\d{8}[a-z |]").match
_SBN_TITLE = re.compile(rf"^((?:{NON_SORTING.pattern}) ?|(?:\d+: |\W)?\w{{1,5}}[ '’]|\W)?\*(?=\w[^*]*$)")
_JOINT_CREATORS = ("701", "711", "721")
_RECORD_TYPES = {"b": "t", "l": "m", "m": "o"}  # position 6 of the leader, where the formats differ
_CARRIERS = {"a": "m", "b": "g", "c": "v"}  # 115 $a/0 as 007/00: film, slide or video
_DATE_TYPES = dict(zip("abcdefghijklu", "cdusrqmtpesin", strict=True))  # 100 $a/8 as 008/06
_RELATOR_CODES = """
005>act 010>adp 018>anm 020>ann 030>arr 040>art 050>asg 060>asn 062>att 065>auc 070>aut 072>aqt 075>aft
080>aui 090>aud 100>ant 110>bnd 120>bdd 130>bkd 140>bjd 150>bpd 160>bsl 170>cll 180>ctg 190>cns 200>chr
205>ctb 206>col 210>cmm 212>cwt 220>com 230>cmp 240>cmt 245>ccp 250>cnd 255>csp 260>cph 270>crr 273>cur
275>dnc 280>dte 290>dto 295>dgg 300>drt 305>dis 310>dst 320>dnr 330>dub 340>edt 350>egr 355>abr 360>etr
365>exp 370>flm 380>frg 390>fmo 400>fnd 420>hnr 430>ilu 440>ill 450>ins 460>ive 470>ivr 475>isb 480>lbt
490>lse 500>lso 510>ltg 520>lyr 530>mte 540>mon 545>mus 550>nrt 555>opn 557>orm 560>org 570>oth 580>ppm
582>pta 584>inv 587>pth 590>prf 595>res 600>pht 605>pre 610>prt 620>pop 630>pro 635>prg 640>pfr 650>pbl
651>pbd 655>ppt 660>rcp 670>rce 673>rth 675>rev 677>rtm 678>rsr 680>rbr 690>sce 695>sad 700>scr 705>scl
710>sec 720>sgn 721>sng 723>spn 725>stn 727>ths 730>trl 740>tyd 750>tyg 753>sll 755>voc 760>wde 770>wam
920>own
"""
# Some catalogues use MARC 21's own codes. In France, 000 says that the role is yet to be stated.
_RELATORS = {code: pair[4:] for pair in _RELATOR_CODES.split() for code in pair.split(">")}
_RELATORS |= {"cre": "cre", "000": ""}
_OTHER_ROLE = "oth"  # MARC 21's code for a role that its list lacks

_RULES: dict[str, list[tuple[str, dict[str, str]]]] = {}
for _tags, _target, _codes in _FIELDS:
    for _tag in _tags.split():
        _RULES.setdefault(_tag, []).append((_target.ljust(4), {c[0]: c[-1] for c in _codes.split()}))


def is_unimarc(marc: Marc) -> bool:
    """MarcXchange may say so. Otherwise: the title is in 200, or 100 holds coded data and not a name."""
    if "200" in marc.by_tag and "245" not in marc.by_tag:
        return True
    for field in marc.tagged("100"):
        for part in field.subfields:
            if part.code == "a" and _CODED_DATA(part.text):
                return True
    return marc.element.get("format", "").lower().startswith(("unimarc", "rusmarc"))


def to_marc21(marc: Marc) -> Marc:
    """Fields without an equivalent are left out. Each subfield still points to its own element."""
    kind = marc.code("leader", 6)
    controls = {
        "leader": marc.code("leader", 0, 6) + _RECORD_TYPES.get(kind, kind) + marc.code("leader", 7),
        "001": marc.controls.get("001", ""),
        "007": next((_CARRIERS.get(field.joined("a")[:1], "") for field in marc.tagged("115")), ""),
        "008": _coded_dates(marc),
    }
    parted = (one for field in marc.fields for one in (_titles(field) if field.tag == "200" else [field]))
    fields = [_convert(field, *rule) for field in parted for rule in _RULES.get(field.tag, ())]
    converted = Marc(controls, [], marc.element, {})
    for field in (field for field in fields if field.subfields):
        converted.add(field)
    return converted


def _titles(field: Field) -> list[Field]:
    """200, and a 510 for each parallel title in it, with the subtitle and parts that follow that title."""
    titles = [replace(field, subfields=[])]
    current = titles[0]
    for part in field.subfields:
        if part.code == "d":
            parallel = Subfield("a", part.text.removeprefix("=").strip(), part.element)
            titles.append(current := replace(field, tag="510", subfields=[parallel]))
            continue
        if part.code in "ac":
            current = titles[0]
        (current if part.code in "ehi" else titles[0]).subfields.append(part)
    return titles


def _coded_dates(marc: Marc) -> str:
    """008/00-14 from 100 $a, where an unknown digit is a blank."""
    texts = (part.element.text or part.text for field in marc.tagged("100") for part in field.parts("a"))
    coded = next(texts, "").ljust(17)
    years = (year.replace(" ", "u") if year.strip() else year for year in (coded[9:13], coded[13:17]))
    return coded[2:8] + _DATE_TYPES.get(coded[8], " ") + "".join(years)


def _convert(field: Field, target: str, codes: dict[str, str]) -> Field:
    tag, first = target[:3], target[3]
    if tag in ("110", "610", "710") and field.first == "1":  # a meeting
        tag = tag[:2] + "1"
    source = _embedded_title(field) if field.tag[0] == "4" and field.parts("1") else field.subfields
    subfields = [
        Subfield(codes[part.code], _without_sbn_marks(field.tag, text), part.element)
        for part in source
        if part.code in codes
        and (text := _RELATORS.get(part.text.lower(), _OTHER_ROLE) if part.code == "4" else part.text)
    ]
    if tag[1:] in ("10", "11") and tag[0] in "167":
        _bracket_qualifiers(subfields)
    if field.tag in _JOINT_CREATORS and subfields and all(part.code != "4" for part in subfields):
        subfields.append(Subfield("4", "cre", field.element))
    second = "1" if field.tag == "510" else _SECOND_INDICATORS.get(field.tag, {}).get(field.second, " ")
    return Field(tag, first, second, subfields, field.element)


def _bracket_qualifiers(name: list[Subfield]) -> None:
    """UNIMARC leaves out the punctuation of "Congress (3 ; 1988 ; Paris)"."""
    for is_qualifier, group in groupby(name, lambda part: part.code in "cdgn"):
        run = list(group)
        if is_qualifier and not any(set(part.text) & set("()<>") for part in run):
            run[0].text = f"({run[0].text}"
            for part in run:
                part.text = part.text.rstrip(" ,:;") + (")" if part is run[-1] else " ;")


def _without_sbn_marks(tag: str, text: str) -> str:
    """Italy's SBN starts a subfield with its punctuation, and puts * before the word to file under."""
    if tag[0] in "67":
        text = re.sub(r"^(\w{1,5})_(?=[A-Z][a-z])", r"\1 ", re.sub(r"^[,:] +(?=\S)", "", text))  # De_Amicis
        # A body's name has up to four. Those of "M*A*S*H" and "Madame de ***" do not start a word.
        return text if re.search(r"\w\*|\*(?!\w)", text) else text.replace("*", "")
    return _SBN_TITLE.sub(r"\1", text) if tag[0] in "245" else text


def _embedded_title(link: Field) -> list[Subfield]:
    """A link may embed whole fields, each after a $1 with its tag. Those of 200 give the title."""
    found, tag = [], ""
    for part in link.subfields:
        if part.code == "1":
            tag = part.text[:3]
        elif tag == "200" and part.code in "av":
            found.append(Subfield("t" if part.code == "a" else part.code, part.text, part.element))
    return found
