"""Field names and values as plain text."""

import html
import re
import unicodedata
from functools import lru_cache
from html.entities import html5

from lxml import etree

from haywain.metadata.inline import SCRIPT_SIGNS, inner_text
from haywain.record import Fields

_BLOCK = re.compile(
    "address|article|aside|blockquote|body|br|caption|center|d[dlt]|details|div|figcaption|figure|footer"
    "|form|h[1-6r]|head|header|html|li|main|nav|[ou]l|p|pre|section|summary|table|tbody|tfoot|thead|title|tr"
)
_CELL = re.compile("t[dh]")
_INLINE = re.compile("[abisu]|abbr|big|cite|code|col|em|font|img|input|small|span|strong|su[bp]|tt|wbr")

# What is no text: comments, scripts and styles. An unclosed one matches too, so that it is scanned only once.
_HIDDEN = re.compile(
    r"""<!--.*?(?:-->|\Z)
      | <(script|style)(?:\s[^<>]*+)?(?<!/)>(?P<code>.*?)(?:(?P<end></\1\s*>)|\Z)
      | <[!?](?:doctype|xml)[^<>]*>
    """,
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_TAG = re.compile(
    r"""</?(?P<name>[a-z][\w:-]*+)(?P<rest>(?:\s(?:="[^"<]*+"|='[^'<]*+'|[^<>])*+)?/?)>""", re.IGNORECASE
)
# Deleted text that would run into what replaces it.
_REPLACED = re.compile(r"<del\b[^<>]*>(?:[^<]|<(?!/?del\b))*+</del>(?=<ins\b)", re.IGNORECASE)
_NEEDS_NO_END = {"br", "dd", "dt", "hr", "img", "li", "p", "td", "th", "tr", "wbr"}
_NAMED_AS_TAG = re.compile(r"(?:(?:,| and| or) <\w+>){0,9}[ -](?:tag|element)s?\b", re.IGNORECASE).match
_SHOWS_HTML = re.compile(
    rf"</(?:\w+:)?(?:{_BLOCK.pattern}|{_INLINE.pattern}|italic|math|ruby)>|<br ?/?>|^<p>", re.IGNORECASE
).search
_START_TAG = re.compile(r"<([\w:-]+)")
_CDATA = re.compile(r"\A<!\[CDATA\[(.*)\]\]>\Z", re.DOTALL)  # round a whole value that was then escaped
_END_TAG = re.compile(r"</([\w:-]+)")
# Only with its semicolon, or "?a=1&copy=2" would gain a copyright sign.
_ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|(\w+));")
# Elements whose tags are part of what they say.
_NOTATION = re.compile(
    rf"<((?:\w+:)?(?:math|ruby|{'|'.join(SCRIPT_SIGNS)})(?=[\s>])"
    r"|span(?=\s[^<>]*vertical-align: ?su))[^<>]*(?<!/)>",
    re.IGNORECASE,
).search
_STRAY_BRACKET = re.compile(f"(?!{_TAG.pattern})<", re.IGNORECASE)
_HTML_PARSER = etree.HTMLParser(encoding="utf-8")
# As in HTML, these control characters stand for those of Windows-1252: &#146; is an apostrophe.
_C1 = re.compile("[\x80\x82-\x8c\x8e\x91-\x9c\x9e\x9f]")
# The control characters around an article that does not sort, which come from MARC.
# After a letter such as â, they are bytes of garbled UTF-8.
_NON_SORTING = re.compile("(?<![\x80-\x9f\xc2-\xef])[\x88\x98]([^\x88\x89\x98\x9c]*)[\x89\x9c]")
# An end mark that has lost its start. Before a small letter, or within a word, it is the œ of Windows-1252.
_LONE_END_MARK = re.compile(
    "(?<![\x80-\x9f\xc2-\xef])\x9c(?![a-zà-ÿ])|(?<= )\x9c(?!u|il|d[eiè]|c[ou]|s[ot]|no)"
)
# Between the items of a list, or two elements of one kind that do not share a word or a space.
ADJOINING = re.compile(
    r"(?=</li>)|(?<=\S</span>)(?=<span\b[^<>]*>(?-i:[^\sa-z,]))|(?<=</a>),?\s*+(?:<br ?/?>\s*+)?(?=<a\b)",
    re.IGNORECASE,
)
_SPACES = re.compile(r"[ \t\xa0]+")

# DataCite's codes for a value that is unknown, alone or with their meaning, as in "(:unkn) unknown".
_CODE = ":(?:unac|unal|unap|unass?|unav|unkn|none|null|tba|etal)"
is_no_value = re.compile(rf"{_CODE}|\({_CODE}\)[a-z ,]*", re.IGNORECASE).fullmatch


@lru_cache(maxsize=4096)
def field_name(label: str, language: str | None = None) -> str:
    """The label "Date Statement", in English, is `date_statement@en`."""
    # The lower case of Turkish İ is a plain i, where Unicode adds a second dot.
    lower = unicodedata.normalize("NFC", label).replace("İ", "i").lower()
    name = "_".join(lower.split()) or "unlabelled"
    tag = (language or "").strip().lower().replace("_", "-")
    return name if tag in ("", "none", "@none", "*") else f"{name}@{tag}"


def add(fields: Fields, name: str, value: str | None) -> None:
    """Append a value, trimmed, unless it is blank."""
    if value and (value := value.strip()):
        fields.setdefault(name, []).append(value)


def one_line(text: str) -> str:
    return " ".join(text.split()) if "\n" in text or "  " in text or "\t" in text else text.strip()


_PLAIN_MARKS = str.maketrans("‘’ʼ“”„‐‑–", "'''" + '"""' + "---") | {ord("—"): "--"}


def as_read(text: str) -> str:
    """For comparing with what people type: plain spaces and marks, whole letters, nothing invisible."""
    text = " ".join(text.split())
    if not text.isprintable():
        text = " ".join("".join(one for one in text if unicodedata.category(one) not in ("Cc", "Cf")).split())
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_PLAIN_MARKS)


def without_markup(text: str) -> str:
    """A title or a name without the HTML that a depositor typed, or marks for sorting."""
    return (plain_title(text) or text) if "<" in text or "&" in text or "\x9c" in text else text


def split_names(markup: str) -> list[str]:
    """Each name that HTML keeps apart, as plain text."""
    if "</" not in markup or not ADJOINING.search(markup):
        return [without_markup(markup)]
    parts = plain_text(ADJOINING.sub("\0", markup.replace("\0", " "))).split("\0")
    return [name for part in parts if (name := part.strip())] or [markup]


def plain_name(markup: str) -> str:
    """For a format in which one element is one name."""
    return "; ".join(split_names(markup)) if "</" in markup else without_markup(markup)


def without_html(text: str) -> str:
    """For prose that need not be HTML. Only a tag that nothing else could be shows that it is."""
    if "<" in text and _SHOWS_HTML(text):
        return plain_text(text) or text
    return _ENTITY.sub(_character, text).strip() or text if "&" in text else text


def without_controls(text: str) -> str:
    """Without marks for sorting, and with what any other such control character stands for."""
    if "\x9c" in text or "\x89" in text:
        text = _LONE_END_MARK.sub("", _NON_SORTING.sub(r"\1", text))
    return _C1.sub(lambda control: html.unescape(f"&#{ord(control[0])};"), text)


def plain_title(markup: str) -> str:
    """A title is likelier to mention a tag than to leave one open."""
    return plain_text(markup, is_title=True)


def plain_text(markup: str, is_title: bool = False) -> str:
    """HTML as text, with a line for each block. What only looks like a tag, such as <untitled>, stays."""
    text = _without_tags(markup, is_title) if "<" in markup else markup
    if "&" in text:
        text = _ENTITY.sub(_character, text)
    if not text.isascii():
        text = without_controls(text)
    if "  " in text or "\t" in text or "\xa0" in text:
        text = _SPACES.sub(" ", text)
    if "\n" in text or "\r" in text:
        return "\n".join(filter(None, map(str.strip, text.splitlines())))
    return text.strip()


def _without_tags(markup: str, is_title: bool) -> str:
    markup = _CDATA.sub(r"\1", markup) if markup.endswith("]]>") else markup
    closed = {name.lower() for name in _END_TAG.findall(markup)}
    if is_title:
        closed &= {name.lower() for name in _START_TAG.findall(markup)} - {"script", "style"}

    def replace(tag: re.Match[str]) -> str:
        name, rest = tag["name"].lower(), tag["rest"].strip()
        if tag.start() in words and (is_title or tag.string.endswith("<", 0, tag.start())):
            return tag[0]
        separator = _separator(name)
        if name in SCRIPT_SIGNS and separator == "" and tag[0][1] != "/" and rest != "/":  # it has no end
            separator = SCRIPT_SIGNS[name]
        if name in closed:
            return separator or ""
        # Neither "a<b and c>d" nor "<untitled>" is closed, or gives an attribute a value.
        is_html = "=" in rest or rest == "/" or (separator is not None and not rest)
        return separator or "" if is_html and not _is_mention(tag, name, is_title) else tag[0]

    # Within HTML, a line break in the source is only a space.
    markup = " ".join(markup.split()) if closed else markup
    markup = _HIDDEN.sub(lambda part: part[0] if _is_prose(part, is_title) else "", markup)
    markup = _REPLACED.sub("", markup) if "del" in closed else markup
    markup = _with_plain_notation(markup) if closed and _NOTATION(markup) else markup
    words = _bracketed_words(markup) if is_title or "<<" in markup else set()
    return _TAG.sub(replace, markup)


def _bracketed_words(markup: str) -> set[int]:
    """Where tags start that have no attributes and no end tag. Catalogues mark an article so, as in <<A>>."""
    opened: dict[str, list[re.Match[str]]] = {}
    for tag in _TAG.finditer(markup):
        starts = opened.setdefault(tag["name"].lower(), [])
        if tag[0][1] != "/":
            starts.append(tag)
        elif starts:
            starts.pop()
    tags = (tag for name, starts in opened.items() if name not in ("br", "hr", "p", "wbr") for tag in starts)
    return {tag.start() for tag in tags if not tag["rest"].strip()}


def _with_plain_notation(markup: str) -> str:
    """Each formula, ruby, superscript and subscript with an end tag becomes the text that it would in XML."""
    spans: list[tuple[int, int]] = []
    opened: dict[str, list[re.Match[str]]] = {}
    for tag in _TAG.finditer(markup):
        starts = opened.setdefault(tag["name"].lower(), [])
        if tag[0][1] != "/":
            starts.append(tag)
        elif starts and _NOTATION((start := starts.pop())[0]):
            spans.append((start.start(), tag.end()))
    parts, done = [], 0
    for begin, end in sorted(spans):
        if begin >= done:  # and so not within another
            source = _ENTITY.sub(lambda entity: html.escape(_character(entity)), markup[begin:end])
            source = _STRAY_BRACKET.sub("&lt;", source)
            tree = etree.fromstring(f"<body>{source}".encode(errors="replace"), _HTML_PARSER)
            parts += [markup[done:begin], html.escape(inner_text(tree), quote=False)]
            done = end
    return "".join(parts) + markup[done:]


def _is_mention(tag: re.Match[str], name: str, is_title: bool) -> bool:
    """Whether a tag without its pair is a word of the text, as in "The <head> element"."""
    text, (start, end) = tag.string, tag.span()
    if _NAMED_AS_TAG(text, end):
        return True
    before, after = text[start - 1 : start], text[end : end + 1]
    if before not in " (\"'‘“" or after.isalnum() or after == "<":
        return False
    if is_title:
        return name != "br" and "src" not in tag["rest"]
    is_word = bool(before and after) or (before == " " and tag["name"].istitle())  # "Frankfurt <Main>"
    return is_word and name not in _NEEDS_NO_END and not tag["rest"]


def _is_prose(hidden: re.Match[str], is_title: bool) -> bool:
    """Whether what looks like a comment, script or style is text that mentions one."""
    if hidden["code"] is None:
        return is_title and not hidden[0].endswith("-->")
    looks_like_code = any(sign in hidden["code"] for sign in ("{", ");", "="))
    if hidden["end"]:
        return is_title and hidden["code"].startswith(" ") and not looks_like_code
    return is_title or not looks_like_code  # a description may be cut off within a script


@lru_cache(maxsize=256)
def _separator(tag: str) -> str | None:
    kinds = ((_BLOCK, "\n"), (_CELL, " "), (_INLINE, ""))
    return next((separator for names, separator in kinds if names.fullmatch(tag)), None)


def _character(entity: re.Match[str]) -> str:
    if name := entity[1]:
        return html5.get(f"{name};", entity[0])
    return html.unescape(entity[0])
