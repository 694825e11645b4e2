"""The canonical address of a Creative Commons licence or a RightsStatements.org statement."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from haywain.metadata.dates.spelling import fold

_CC, _STATEMENTS = "http://creativecommons.org", "http://rightsstatements.org/vocab"
_ZERO, _MARK = f"{_CC}/publicdomain/zero/1.0/", f"{_CC}/publicdomain/mark/1.0/"
IN_COPYRIGHT = f"{_STATEMENTS}/InC/1.0/"

_LABELS = {
    "InC": "In copyright",
    "InC-OW-EU": "In copyright: EU orphan work",
    "InC-EDU": "In copyright: educational use permitted",
    "InC-NC": "In copyright: non-commercial use permitted",
    "InC-RUU": "In copyright: rights-holder(s) unlocatable or unidentifiable",
    "NoC-CR": "No copyright: contractual restrictions",
    "NoC-NC": "No copyright: non-commercial use only",
    "NoC-OKLR": "No copyright: other known legal restrictions",
    "NoC-US": "No copyright: United States",
    "CNE": "Copyright not evaluated",
    "UND": "Copyright undetermined",
    "NKC": "No known copyright",
}
_BY_CODE = {code.lower(): f"{_STATEMENTS}/{code}/1.0/" for code in _LABELS}
_BY_LABEL = {
    re.sub(r"\W", "", name.lower()): _BY_CODE[code.lower()]
    for code, label in _LABELS.items()
    for name in (label, code.lower())
    if name != "und"  # alone, that is a language code or a German word
}
_VERSIONS = ("1.0", "2.0", "2.1", "2.5", "3.0", "4.0")
_PORTS = """am ar at au az be bg br ca ch cl cn co cr cz de dk ec ee eg es fi fr ge gr gt hk hr hu ie igo
il in it jp kr lu mk mt mx my nl no nz pe ph pl pr pt ro rs scotland se sg si th tw ug uk us ve vn za"""
_CONDITIONS = {
    "by": "by|attribution|namensnennung|atribucion|reconocimiento|atribuicao|attribuzione|paternite"
    "|naamsvermelding",
    "nc": "nc|non ?commerciale?|nicht ?kommerziell|keine kommerzielle nutzung|no ?comercial|nao ?comercial"
    "|pas d utilisation commerciale|niet ?commercieel",
    "nd": r"nd|no ?deriv\w*(?: works)?|keine bearbeitung(?:en)?|sin ?(?:obra ?)?derivadas?|sem ?derivacoes"
    "|pas de modification|non opere derivate|geen ?afgeleide ?werken",
    "sa": "sa|share ?alike|weitergabe unter gleichen bedingungen|compartir ?igual|compartilha ?igual"
    "|partage dans les memes conditions|condividi allo stesso modo|gelijk ?delen",
}
_ADDRESS = re.compile(
    r"""(?<![\w.-])(?:https?://)?(?:(?:www|i)\.)?
      (?:(?:creativecommons\.org|licensebuttons\.net)/(?:
            (?:licen[sc]es|l)/(?P<terms>by(?:-(?:nc|nd|sa))*)/(?P<version>\d\.\d)(?!\d)
                (?:/(?P<port>[a-z]{2}|igo|scotland)(?![\w-]))?
          | (?:publicdomain|p)/(?P<tool>zero|mark)\b)
        | rightsstatements\.org/(?:vocab|page|data)/(?P<statement>[a-z-]+)
      )(?:/1\.0)?(?:/(?:deed|legalcode|\d+x\d+)[\w.-]*)?(?:/?\?lang\w*=[\w-]+)?
    """,
    re.VERBOSE,
)
_LINK = re.compile(r"https?://[^\s;,|()<>]+|\b[\w.-]+\.(?:org|com|edu|net)\b[^\s;,|()<>]*")
_TERMS = "|".join(_CONDITIONS.values())
# In a text that is reduced to words.
_NAME = re.compile(
    rf"""(?:(?P<cc>\bcc[ ]?|creative[ ]commons[ ](?:licen[sc]e[ ]|lizenz[ ])?(?:cc[ ])?)
           |^|\b(?=attribution|by[ ](?:nc|nd|sa)\b))
         (?P<terms>(?:{_CONDITIONS["by"]})(?:[ ]?(?:{_TERMS.replace(" ", "[ ]")}))*)
         (?:[ ]?(?:licen[sc]e[ ])?(?:version[ ]|v[ ]?)?(?P<version>\d\.\d)\b[ ]?(?=(?P<rest>.{{0,40}}))|\b)
       | (?P<zero>\bcc[ ]?(?:0|zero)\b|creative[ ]commons[ ]zero)
       | (?P<mark>\bpublic[ ]domain[ ]mark\b|^(?:cc[ ])?pdm(?:[ ]1\.0)?$)
    """,
    re.VERBOSE,
)
_UNPORTED = re.compile(r"$|unported|generic|interna[tcz]ional|licen[sc]e|lizenz|cc\b|https?\b").match
_IN_PROSE = {"nc": "not (?:be )?used for commercial purposes", "nd": "not (?:be )?(?:changed|altered)"}


class Sentence(NamedTuple):
    addresses: list[str]  # an empty one for a licence that does not exist
    unversioned: list[set[str]]  # the conditions of each licence without a version, which could be any of six
    links: str  # the words of any other web addresses
    rest: str  # all other words


def as_words(text: str) -> str:
    return " ".join(re.findall(r"\d\.\d|[^\W_]+?(?=\d\.\d)|[^\W_]+", fold(text)))


def read_sentence(text: str) -> Sentence:
    """Takes out each licence or statement that it names, by any spelling of its address or by name."""
    folded = fold(text)
    addresses = [_from_address(found) or "" for found in _ADDRESS.finditer(folded)]
    folded = _ADDRESS.sub(" ", folded)
    links, words = as_words(" ".join(_LINK.findall(folded))), as_words(_LINK.sub(" ", folded))
    if label := _BY_LABEL.get(words.removesuffix("1.0").replace(" ", "")):
        return Sentence([*addresses, label], [], links, "")
    unversioned = []
    for found in _NAME.finditer(words):
        if found["version"] or not found["terms"]:
            addresses.append(_from_name(found) or "")
        elif (terms := _terms(found)) != {"by"} or found["cc"]:  # alone, "by" is only a word
            unversioned.append(terms)
    return Sentence(addresses, unversioned, links, " ".join(_NAME.sub(" ", words).split()))


def conditions_of(address: str) -> set[str]:
    return set(address.split("/")[4].split("-")) if "/licenses/" in address else set()


def without_own_words(words: str, address: str) -> str:
    """Less those that only repeat the address: its name, conditions, version and country."""
    return _own_words(address).sub("", words)


@cache
def _own_words(address: str) -> re.Pattern[str]:
    version, port = address.split("/")[5:7]
    own = [as_words(rights_name(address)), re.escape(version)]
    own += [one[code] for code in conditions_of(address) for one in (_CONDITIONS, _IN_PROSE) if code in one]
    if port:
        own += [as_words(name) for name, code in _port_names().items() if code == port]
    return re.compile(rf"\b(?:{'|'.join(sorted(own, key=len, reverse=True))})\b")


def rights_name(address: str) -> str:
    """A short name for a canonical address."""
    steps = address.rstrip("/").split("/")[3:]
    if address.startswith(f"{_CC}/licenses/"):
        return " ".join(["cc", *steps[1:]]).upper()
    if address in _BY_CODE.values():
        return _LABELS[steps[1]]
    return {_ZERO: "CC0 1.0", _MARK: "Public Domain Mark"}.get(address, address)


def all_addresses() -> Iterator[str]:
    yield from (_ZERO, _MARK, *_BY_CODE.values())
    for port, version, *terms in product(["", *_PORTS.split()], _VERSIONS, ("by", "nc"), ("by", "nd", "sa")):
        yield _licence({"by", *terms}, version, port) or ""


def _from_address(found: re.Match[str]) -> str | None:
    if found["statement"]:
        return _BY_CODE.get(found["statement"])
    if found["tool"]:
        return _ZERO if found["tool"] == "zero" else _MARK
    return _licence(set(found["terms"].split("-")), found["version"], found["port"] or "")


def _from_name(found: re.Match[str]) -> str | None:
    if not found["terms"]:
        return _ZERO if found["zero"] else _MARK
    terms = _terms(found)
    if found["version"] == "4.0" or _UNPORTED(found["rest"]):
        return _licence(terms, found["version"], "")
    port = next((code for name, code in _port_names().items() if f"{found['rest']} ".startswith(name)), None)
    return port and _licence(terms, found["version"], port)


def _terms(found: re.Match[str]) -> set[str]:
    names = re.findall(_TERMS, found["terms"])
    return {code for code, pattern in _CONDITIONS.items() for name in names if re.fullmatch(pattern, name)}


def _licence(terms: set[str], version: str, port: str) -> str | None:
    port = "" if version == "4.0" else port  # which has translations, but no ports
    if version not in _VERSIONS or {"nd", "sa"} <= terms or (port and port not in _PORTS.split()):
        return None
    order = ("by", "nd", "nc", "sa") if version == "1.0" else _CONDITIONS
    return (
        f"{_CC}/licenses/{'-'.join(term for term in order if term in terms)}/{version}/{port and port + '/'}"
    )


@cache
def _port_names() -> dict[str, str]:
    """Each country as the name of a licence may give it, followed by a space."""
    from babel import Locale

    names = {"uk scotland ": "scotland", "england ": "uk"}
    countries = [Locale(code).territories for code in ("en", "de", "es", "fr", "it", "nl", "pt")]
    for port in _PORTS.split():
        names |= {f"{fold(each[port.upper()])} ": port for each in countries if port.upper() in each}
        if port not in ("in", "at", "be", "it", "no", "my", "am"):  # the sentence may only be going on
            names[f"{port} "] = port
    return names
