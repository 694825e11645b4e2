"""XPath, also as people write it: with prefixes that only the document declares, or with none."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from typing import Any

from lxml import etree

from haywain import xml
from haywain.namespaces import USUAL_NAMESPACES

_UNDECLARED = "urn:undeclared"
_NAME = r"[^\W\d][\w.-]*+"
_PREFIX = re.compile(rf"""'[^']*'|"[^"]*"|({_NAME}):(?!:)""")
_TOKEN = re.compile(
    rf"""'[^']*'|"[^"]*"|(?:@|attribute::)\s*(?P<attribute>{_NAME})(?!:)
       |(?:[@$]|attribute::)\s*[\w.:*-]+|{_NAME}\s*(?:\(|::)|{_NAME}:(?:{_NAME}|\*)
       |(?P<name>{_NAME})|\S""",
    re.VERBOSE,
)
_OPERAND_END = re.compile(r"""[\w.*)\]'"]$""").search
_NAMES_OR_COUNTS = re.compile(r"(?s)\[\s*(\d|last\(|position\(|((local-)?name\(|self::)(?!.*\sand\s))").match
_WRAPPERS = ("collection", "modsCollection")


def select(
    root: xml.Element, expression: str, configured: Mapping[str, str], known: dict[str, bool] | None = None
) -> Any:
    """Notes in `known` whether each prefix has a meaning. Raises ValueError."""
    namespaces = []
    for prefix in _prefixes(expression):
        declared = (element.nsmap[prefix] for element in root.iter(etree.Element) if prefix in element.nsmap)
        uri = configured.get(prefix) or next(declared, None) or USUAL_NAMESPACES.get(prefix)
        namespaces.append((prefix, uri or _UNDECLARED))
        if known is not None:
            known[prefix] = bool(uri) or known.get(prefix, False)
    try:
        return _compile(expression, tuple(namespaces))(root)
    except etree.XPathError as error:
        raise ValueError(str(error)) from None


def texts(found: Any, read: Callable[[xml.Element], str] | None = None) -> Iterator[str]:
    for one in found if isinstance(found, list) else [found]:
        if isinstance(one, xml.Element):
            yield read(one) if read else "".join(one.itertext())
        elif isinstance(one, bool):
            yield str(one).lower()
        elif one == one:  # which NaN is not
            yield str(int(one) if isinstance(one, float) and one.is_integer() else one)


def first_text(root: xml.Element, expression: str, namespaces: Mapping[str, str]) -> str | None:
    return next(filter(None, map(str.strip, texts(select(root, expression, namespaces)))), None)


def records_in(
    root: xml.Element,
    expression: str | None,
    namespaces: Mapping[str, str],
    known: dict[str, bool] | None = None,
) -> list[xml.Element]:
    """Without an expression: the members of a MARC, MODS or SRU list, or else the root itself."""
    if expression:
        found = select(root, expression, namespaces, known)
        if not isinstance(found, list) or not all(isinstance(one, xml.Element) for one in found):
            raise ValueError("it must select elements")
        return [one for one in found if isinstance(one.tag, str)]
    if xml.local_name(root) == "searchRetrieveResponse":
        return [
            data[0] if len(data) == 1 and len(data[0]) else data
            for data in root.iterfind("{*}records/{*}record/{*}recordData")
        ]
    if xml.local_name(root) in _WRAPPERS:
        members = list(root.iterchildren(etree.Element))
        if all(xml.local_name(one) in ("record", "mods") for one in members):
            return members
    return [root]


@cache
def without_filters(expression: str) -> str:
    """The selector of the whole list from which this one picks. Predicates that count or only name stay."""
    kept, depth, predicate = "", 0, ""
    for token in re.findall(r"""'[^']*'|"[^"]*"|.""", expression, re.DOTALL):
        depth += token == "["
        kept, predicate = (kept, predicate + token) if depth else (kept + token, "")
        depth -= token == "]"
        if predicate and not depth:
            kept, predicate = kept + (predicate if _NAMES_OR_COUNTS(predicate) else ""), ""
    return kept


def names_in(expression: str) -> Iterator[str]:
    """Those of the elements and, after `@`, of the attributes that it asks for, without prefixes."""
    plain = re.sub(r"""\*\[(?:local-)?name\(\)\s*=\s*['"]([\w.:-]+)['"]\]""", r"\1", expression)
    plain = _PREFIX.sub(lambda found: "" if found[1] else found[0], plain)
    plain = re.sub(rf"self::{_NAME}", ".", plain)  # those tell the kinds of record
    for at, name in re.findall(r"(@?)\*\[local-name\(\)='([^']+)'\]\[not\(", _in_any_namespace(plain)):
        yield at + name


@cache
def fault_in(expression: str) -> str | None:
    try:
        select(etree.Element("record"), expression, {})
    except ValueError as error:
        return str(error)
    return None


@cache
def _prefixes(expression: str) -> list[str]:
    return sorted(set(_PREFIX.findall(expression)) - {"", "xml"})


@lru_cache(maxsize=1024)
def _compile(expression: str, namespaces: tuple[tuple[str, str], ...]) -> etree.XPath:
    return etree.XPath(_in_any_namespace(expression), namespaces=dict(namespaces), smart_strings=False)


def _in_any_namespace(expression: str) -> str:
    """People leave prefixes out, and mean any namespace."""
    follows_operand = False  # a name is then an operator, such as `and`

    def rewrite(token: re.Match[str]) -> str:
        nonlocal follows_operand
        is_operator = follows_operand and bool(token["name"] or token[0] == "*")
        follows_operand = not is_operator and bool(_OPERAND_END(token[0]))
        if name := token["attribute"]:  # `id` is not `xml:id` where an element has both
            return f"@*[local-name()='{name}'][not(namespace-uri() and ../@{name})]"
        if (name := token["name"]) and not is_operator:  # nor is `title` the `media:title` beside it
            return f"*[local-name()='{name}'][not(namespace-uri() and ../{name})]"
        return token[0]

    return _TOKEN.sub(rewrite, expression)
