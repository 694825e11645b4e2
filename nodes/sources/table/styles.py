"""Text as a workbook shows it: raised, lowered or struck out, and without the drawings above it.

Calamine joins all the text in a cell, so that 10⁶ would read as 106.
"""

import html
import re
from zipfile import ZipFile

from lxml import etree

from haywain.metadata.inline import in_script
from nodes.sources.table.rows import STRUCK

_STRIKE = re.compile(rb"""<strike(?! val=["'](?:0|false))""").search
_SCRIPT = re.compile(rb"""<vertAlign val=["'](su\w+)""").search
_RUN = re.compile(rb"(?s)<r>(\s*<rPr>(?:(?!</rPr>).)*</rPr>\s*<t(?: [^>/]*)?>)([^<]*)(?=</t>)")
_ODF = "{urn:oasis:names:tc:opendocument:xmlns:%s:1.0}"
_DRAW, _OFFICE, _STYLE, _TABLE, _TEXT = (_ODF % x for x in ("drawing", "office", "style", "table", "text"))
_ODS_SIGNS = (b"<draw:", b"text-position=", b'text-line-through-style="solid')
_PARSER = etree.XMLParser(resolve_entities=False, huge_tree=True)


def has_styled_text(xlsx: bytes) -> bool:
    return bool((b"<strike" in xlsx and _STRIKE(xlsx)) or (b"<vertAlign" in xlsx and _SCRIPT(xlsx)))


def struck_styles(package: ZipFile) -> list[bytes]:
    """The numbers of XLSX's styles that strike out a whole cell."""
    styles = etree.fromstring(package.read("xl/styles.xml"), _PARSER)
    fonts = {
        str(number)
        for number, font in enumerate(styles.iterfind("{*}fonts/*"))
        if any(one.get("val") not in ("0", "false") for one in font.iterfind("{*}strike"))
    }
    return [
        b"%d" % at for at, one in enumerate(styles.iterfind("{*}cellXfs/*")) if one.get("fontId") in fonts
    ]


def shown_in_xlsx(part: bytes, struck: list[bytes]) -> bytes:
    if struck:
        cell = rb'(?s)<c( r="\w+")? s="(?:%b)"[^>/]*>(?!</c>).*?</c>' % b"|".join(struck)
        part = re.sub(cell, rb'<c\1 t="str"><v>%b</v></c>' % STRUCK.encode(), part)
    return _RUN.sub(_shown_run, part) if has_styled_text(part) else part


def _shown_run(run: re.Match[bytes]) -> bytes:
    text = b"" if _STRIKE(run[1]) else run[2]
    if script := _SCRIPT(run[1]):
        text = html.escape(in_script(script[1].decode(), html.unescape(text.decode()))).encode()
    return b"<r>" + run[1] + text


def shown_in_ods(content: bytes) -> bytes:
    if not any(map(content.__contains__, _ODS_SIGNS)):
        return content
    root, styles = etree.fromstring(content, _PARSER), dict[str | None, str]()
    etree.strip_elements(root, f"{_DRAW}*", with_tail=False)
    for one in root.iterfind(f"{_OFFICE}automatic-styles/*/{_STYLE}text-properties"):
        name, position = (
            next(one.iterancestors()).get(f"{_STYLE}name"),
            one.get(f"{_STYLE}text-position", "0"),
        )
        if one.get(f"{_STYLE}text-line-through-style", "none") != "none":
            styles[name] = STRUCK
        elif not position.startswith("0"):
            styles[name] = "sub" if position.startswith(("sub", "-")) else "super"
    for span in [one for one in root.iter(f"{_TEXT}span") if one.get(f"{_TEXT}style-name") in styles]:
        style, text = styles[span.get(f"{_TEXT}style-name")], "".join(span.itertext())
        span.clear(keep_tail=True)
        span.text = "" if style == STRUCK else in_script(style, text)
    for cell in root.iter(f"{_TABLE}table-cell") if STRUCK in styles.values() else ():
        if len(cell) and styles.get(cell.get(f"{_TABLE}style-name")) == STRUCK:
            etree.strip_attributes(cell, f"{_OFFICE}*")
            cell.attrib.update({f"{_OFFICE}value-type": "string", f"{_OFFICE}string-value": STRUCK})
    return etree.tostring(root, encoding="utf-8")
