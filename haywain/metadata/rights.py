"""The canonical address of a Creative Commons licence or a RightsStatements.org statement."""

import re
from functools import cache

from haywain.metadata.dates.spelling import fold

_CC, _STATEMENTS = "http://creativecommons.org", "http://rightsstatements.org/vocab"
_ZERO, _MARK = f"{_CC}/publicdomain/zero/1.0/", f"{_CC}/publicdomain/mark/1.0/"
_IN_COPYRIGHT = f"{_STATEMENTS}/InC/1.0/"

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
    r"""(?<![\w.-])(?:(?:www|i)\.)?(?:creativecommons\.org|licensebuttons\.net)/(?:
            (?:licen[sc]es|l)/(?P<terms>by(?:-(?:nc|nd|sa))*)/(?P<version>\d\.\d)(?!\d)
                (?:/(?P<port>[a-z]{2}|igo|scotland)(?![\w-]))?
          | (?:publicdomain|p)/(?P<tool>zero|mark)\b)
      | (?<![\w.-])(?:www\.)?rightsstatements\.org/(?:vocab|page|data)/(?P<statement>[a-z-]+)
    """,
    re.VERBOSE,
).finditer
_TERMS = "|".join(_CONDITIONS.values())
# In a text that is reduced to words. A licence without its version could be any of five.
_NAME = re.compile(
    rf"""(?:\bcc[ ]?|creative[ ]commons[ ](?:licen[sc]e[ ]|lizenz[ ])?|^)
         (?P<terms>(?:{_CONDITIONS["by"]})(?:[ ]?(?:{_TERMS.replace(" ", "[ ]")}))*)
         [ ]?(?:licen[sc]e[ ])?(?:version[ ]|v[ ]?)?(?P<version>[1-4]\.[015])\b[ ]?(?=(?P<rest>.{{0,40}}))
       | (?P<zero>\bcc[ ]?(?:0|zero)\b|creative[ ]commons[ ]zero)
       | (?P<mark>\bpublic[ ]domain[ ]mark\b|^(?:cc[ ])?pdm(?:[ ]1\.0)?$)
    """,
    re.VERBOSE,
).finditer
_UNPORTED = re.compile(r"$|unported|generic|interna[tcz]ional|licen[sc]e|lizenz|cc\b|https?\b").match
# A text that says this may name a licence which is not the work's.
_NOT_OF_THE_WORK = re.compile(
    r"metadat|metadonn|catalog(?:ue)? (?:data|record)"
    r"|(?:\bnot|no longer) (?:\w+ ){0,2}(?:under|licen[sc]ed|covered|cc)\b"
).search


def rights_addresses(text: str) -> list[str]:
    """Each licence or statement that a text names beyond doubt, by any spelling of its address or by name."""
    folded = fold(text)
    words = " ".join(re.findall(r"\d\.\d|[^\W_]+?(?=\d\.\d)|[^\W_]+", folded))
    if _NOT_OF_THE_WORK(words):
        return []
    if label := _BY_LABEL.get(words.removesuffix("1.0").replace(" ", "")):
        return [label]
    found = list(map(_from_address, _ADDRESS(folded))) or list(map(_from_name, _NAME(words)))
    return list(dict.fromkeys(filter(None, found)))


def chosen_rights(addresses: list[str]) -> str | None:
    """The one that holds. A licence implies copyright, but any other two contradict each other."""
    distinct = set(addresses)
    if len(distinct) == 2 and any("/licenses/" in one for one in distinct):
        distinct.discard(_IN_COPYRIGHT)
    return distinct.pop() if len(distinct) == 1 else None


def rights_name(address: str) -> str:
    """A short name for a canonical address."""
    steps = address.rstrip("/").split("/")[3:]
    if address.startswith(f"{_CC}/licenses/"):
        return " ".join(["cc", *steps[1:]]).upper()
    if address in _BY_CODE.values():
        return _LABELS[steps[1]]
    return {_ZERO: "CC0 1.0", _MARK: "Public Domain Mark"}.get(address, address)


def _from_address(found: re.Match[str]) -> str | None:
    if found["statement"]:
        return _BY_CODE.get(found["statement"])
    if found["tool"]:
        return _ZERO if found["tool"] == "zero" else _MARK
    return _licence(set(found["terms"].split("-")), found["version"], found["port"] or "")


def _from_name(found: re.Match[str]) -> str | None:
    if not found["terms"]:
        return _ZERO if found["zero"] else _MARK
    names = re.findall(_TERMS, found["terms"])
    terms = {code for code, pattern in _CONDITIONS.items() for name in names if re.fullmatch(pattern, name)}
    if found["version"] == "4.0" or _UNPORTED(found["rest"]):
        return _licence(terms, found["version"], "")
    port = next((code for name, code in _port_names().items() if f"{found['rest']} ".startswith(name)), None)
    return port and _licence(terms, found["version"], port)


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
