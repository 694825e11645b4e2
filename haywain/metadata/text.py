"""Field names and values as plain text."""

import html
import re
import unicodedata
from functools import lru_cache
from html.entities import html5

from haywain.record import Fields

_BLOCK = re.compile(
    "address|article|aside|blockquote|body|br|caption|center|d[dlt]|details|div|figcaption|figure|footer"
    "|form|h[1-6r]|head|header|html|li|main|nav|[ou]l|p|pre|section|summary|table|tbody|tfoot|thead|title|tr"
)
_CELL = re.compile("t[dh]")
_INLINE = re.compile("[abisu]|abbr|big|cite|code|col|em|font|img|input|small|span|strong|su[bp]|tt|wbr")

_MARKUP = re.compile(
    r"""<!--.*?(?:-->|\Z)
      | <(script|style)(?:\s[^<>]*+)?(?<!/)>.*?(?:</\1\s*>|\Z)
      | <[!?](?:doctype|xml)[^<>]*>
      | </?(?P<name>[a-z][\w:-]*+)(?P<rest>(?:\s(?:="[^"<]*+"|='[^'<]*+'|[^<>])*+)?/?)>
    """,
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_END_TAG = re.compile(r"</([\w:-]+)")
# Only with its semicolon, or "?a=1&copy=2" would gain a copyright sign.
_ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|(\w+));")
_SPACES = re.compile(r"[ \t\xa0]+")


@lru_cache(maxsize=4096)
def field_name(label: str, language: str | None = None) -> str:
    """The label "Date Statement", in English, is `date_statement@en`."""
    # The lower case of Turkish İ is a plain i, where Unicode adds a second dot.
    lower = unicodedata.normalize("NFC", label).replace("İ", "i").lower()
    name = "_".join(lower.split()) or "unlabelled"
    tag = (language or "").strip().lower().replace("_", "-")
    return name if tag in ("", "none", "@none") else f"{name}@{tag}"


def add(fields: Fields, name: str, value: str | None) -> None:
    """Append a value, trimmed, unless it is blank."""
    if value and (value := value.strip()):
        fields.setdefault(name, []).append(value)


def one_line(text: str) -> str:
    return " ".join(text.split()) if "\n" in text or "  " in text or "\t" in text else text.strip()


def plain_text(markup: str) -> str:
    """HTML as text, with a line for each block. What only looks like a tag, such as <untitled>, stays."""
    text = _without_tags(markup) if "<" in markup else markup
    if "&" in text:
        text = _ENTITY.sub(_character, text)
    if "  " in text or "\t" in text or "\xa0" in text:
        text = _SPACES.sub(" ", text)
    if "\n" in text or "\r" in text:
        return "\n".join(filter(None, map(str.strip, text.splitlines())))
    return text.strip()


def _without_tags(markup: str) -> str:
    closed = {name.lower() for name in _END_TAG.findall(markup)}

    def replace(tag: re.Match[str]) -> str:
        if not tag["name"]:
            return ""
        name, rest = tag["name"].lower(), tag["rest"].strip()
        separator = _separator(name)
        # Neither "a<b and c>d" nor "<untitled>" is closed, or gives an attribute a value.
        if name in closed or "=" in rest or rest == "/" or (separator is not None and not rest):
            return separator or ""
        return tag[0]

    # Within HTML, a line break in the source is only a space.
    return _MARKUP.sub(replace, " ".join(markup.split()) if closed else markup)


@lru_cache(maxsize=256)
def _separator(tag: str) -> str | None:
    kinds = ((_BLOCK, "\n"), (_CELL, " "), (_INLINE, ""))
    return next((separator for names, separator in kinds if names.fullmatch(tag)), None)


def _character(entity: re.Match[str]) -> str:
    if name := entity[1]:
        return html5.get(f"{name};", entity[0])
    return html.unescape(entity[0])
