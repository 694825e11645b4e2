"""Finds an XML document among the notices that a server prints before and after it."""

import re

NOTE = "ignored text outside the document's root element"

# The tags that warnings and error pages are made of. Any other tag may be part of a record.
_VOID = set(b"br hr img input link meta".split())
_HTML = _VOID | set(
    b"a address b big body button center code dd div dl dt em font footer form h1 h2 h3 h4 h5 h6 head html i "
    b"iframe li nav noscript ol p pre script section small span strong style table tbody td th thead title "
    b"tr tt u ul".split()
)
_MARKUP = re.compile(
    rb"""
      <!--.*?(?:-->|\Z) | <(?i:script)\b.*?(?:</(?i:script)>|\Z)
    | (?P<declaration>(?:\xef\xbb\xbf)?<\?xml\s[^<>]*>)
    | <(?P<kind>/|!DOCTYPE\s+)?(?P<name>[A-Za-z_][\w.:-]*+)
    """,
    re.VERBOSE | re.DOTALL,
)
_JSON = re.compile(rb'[\s\[]*\{\s*"')


def without_notices(data: bytes) -> bytes | None:
    """The document alone, on the same lines. None where nothing, or more than notices, would be left out."""
    declaration, open_tags = b"", 0
    for first in _MARKUP.finditer(data):
        if first["declaration"]:
            declaration, open_tags = first[0], 0
        elif (name := first["name"]) and name.lower() not in _HTML:
            break
        elif name and name.lower() not in _VOID:
            open_tags += {None: 1, b"/": -1}.get(first["kind"], 0)
    else:
        return None
    # A tag that is still open may be the real root, of a document that is cut off.
    if open_tags > 0 or first["kind"] == b"/" or _JSON.match(data):
        return None
    ends = [match.end() for match in re.finditer(rb"</%b\s*>" % re.escape(first["name"]), data)]
    if not ends or any(_is_foreign(match["name"]) for match in _MARKUP.finditer(data, ends[-1])):
        return None
    lines = data.count(b"\n", 0, first.start()) - declaration.count(b"\n")
    document = declaration + b"\n" * lines + data[first.start() : ends[-1]]
    return document if len(document) < len(data) else None


def _is_foreign(name: bytes | None) -> bool:
    return bool(name and name.lower() not in _HTML)
