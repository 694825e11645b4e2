"""The one place where bytes from outside become text. Charset labels mean what they mean in browsers."""

import codecs
import json
import re

from w3lib.encoding import html_to_unicode, read_bom, resolve_encoding

from haywain.errors import Refused, Unreadable

ASCII_LABELS = ("ascii", "us-ascii")
REPAIR = "haywain-repair"  # a value for `errors`: stray bytes are read as Windows-1252, then REPAIR_MARK
REPAIR_MARK = "\U0010fff0"

_DECLARED = re.compile(rb"""(?:\xef\xbb\xbf)?\s*<\?xml[^>]{0,100}?encoding\s*=\s*["']([\w.-]+)""")
# Servers add this to any text. A source's own `encoding` never has this spelling, and so always counts.
_IS_SERVER_DEFAULT = re.compile(r"iso.?8859.?1|latin.?1", re.IGNORECASE).fullmatch
_FEW_STRAYS = 2
_VALUE_START = re.compile(rb'[\x00-\x1f>"]').split
_VALUE_END = re.compile(rb'[\x00-\x1f<",;]|\.\.\.|\Z').match
_CUT_MARK = re.compile(f"{REPAIR_MARK}\ufffd(?!{REPAIR_MARK})")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]{5,}")

# What other encodings turn into when they are read as Windows-1252, and Western text does not have.
MISREAD = re.compile(
    rf"(?:[^\W\d]{REPAIR_MARK}){{4}}|\ufffd{REPAIR_MARK}|[a-z][‚ƒˆ‰ŽŠŸ¤¦¨¯¸¼¾]{REPAIR_MARK}"
    rf"|[A-Za-z][¹³¡¢£¥„”†‡‹•±¶¿]{REPAIR_MARK}[a-z]|[£¥³]{REPAIR_MARK}[^\W\d]{REPAIR_MARK}"
    rf"|[a-z]{{3}}[ýþ]{REPAIR_MARK}(?!\w)"
    # Mac Roman's quotation marks and dashes
    rf"|[a-z]{{2}}[ÕÓÐÑ]{REPAIR_MARK}|[A-Z]Õ{REPAIR_MARK}[a-z]|\dÐ{REPAIR_MARK}\d"
)


def decode(
    data: bytes, charset: str | None = None, *, default: str | None = None, errors: str = "replace"
) -> str:
    """The text, without a byte order mark. `charset` comes from the Content-Type header.

    `default` stands in for a missing XML declaration: UTF-8 for XML and JSON. Without it, unlabelled
    bytes are read as a browser would read them. `errors` is "replace", "strict" or REPAIR; only "replace"
    accepts a document whose labels are all unknown.
    """
    chosen = choose_encoding(data, charset, default=default, refuse_unknown=errors != "replace")
    encoding, text = html_to_unicode(chosen and f"charset={chosen}", data)
    if errors != "replace" and "\ufffd" in text:  # w3lib does not say which bytes it replaced
        text = data.decode(encoding, errors).removeprefix("\ufeff")
        if errors == REPAIR and encoding == "utf-8" and not _is_utf8(data) and not is_western(text):
            raise Refused(
                "is not UTF-8, and nothing says which encoding it has; "
                "save it as UTF-8, or name its encoding in the source's `encoding`, such as windows-1251"
            )
    return text


def choose_encoding(
    data: bytes, charset: str | None = None, *, default: str | None = None, refuse_unknown: bool = True
) -> str | None:
    """The encoding in which `decode` reads a document. Without a `charset`, its first bytes are enough."""
    if marked := read_bom(data)[0]:
        return marked
    # XML and JSON begin with ASCII, so zero bytes there show UTF-16 that has no byte order mark.
    if default and (wide := json.detect_encoding(data)).startswith("utf-16"):
        return wide
    label = declared_charset(data)
    header, declared = encoding_of(charset), encoding_of(label)
    if (label or charset) and not (header or declared) and refuse_unknown:
        raise Unreadable(f"is in an unknown encoding, '{label or charset}'")
    if declared and declared.startswith("utf-16"):  # cannot be true: we have just read it as single bytes
        declared = "utf-8"
    if declared and declared != "utf-8" and _IS_SERVER_DEFAULT(charset or ""):
        return declared
    declared = declared or encoding_of(default)
    if header and declared and (header == "utf-8") != (declared == "utf-8"):
        other = declared if header == "utf-8" else header
        return "utf-8" if _is_utf8(data, 1 if other == "cp1252" else 3) else other
    return header or declared


def declared_charset(data: bytes) -> str | None:
    """The label in the XML declaration, as it is written."""
    return match[1].decode() if (match := _DECLARED.match(data)) else None


def encoding_of(label: str | None) -> str | None:
    """One name for all the spellings of a charset, or None if it is unknown. ASCII is a part of UTF-8."""
    encoding = label and resolve_encoding("utf-8" if label.lower() in ASCII_LABELS else label)
    return encoding if encoding and encoding != "replacement" else None  # that one decodes nothing


def _is_utf8(data: bytes, for_each_stray: int = 3) -> bool:
    """Whether the bytes are UTF-8, but for a few strays, which must not garble a whole page."""
    plain, valid = len(data.decode("ascii", "ignore")), len(data.decode("utf-8", "ignore"))
    strays = len(data.decode("utf-8", "replace")) - valid
    # In GBK text, up to half is valid UTF-8 by chance. In Western text, next to nothing is.
    return valid - plain >= max(1, for_each_stray * strays)


def is_western(repaired: str) -> bool:
    """Whether Windows-1252 makes sense of the bytes that are not UTF-8, or they are too few to tell."""
    repaired = _CUT_MARK.sub("", repaired)
    strays = repaired.count(REPAIR_MARK)
    # Some of a text in an encoding of two bytes is valid UTF-8 by chance, and has no marks.
    runs = (run for run in _NOT_ASCII.findall(repaired) if len(set(filter(str.isalpha, run))) > 3)
    signs = len(MISREAD.findall(repaired)) + sum(REPAIR_MARK in run for run in runs)
    return strays <= _FEW_STRAYS or 20 * signs < strays


def _is_cut(data: bytes, start: int, end: int) -> bool:
    """Whether these bytes begin a character of a value in UTF-8 that was cut to a length."""
    if not 0xC2 <= data[start] <= 0xF4 or not _VALUE_END(data, end):
        return False
    before = _VALUE_START(data[max(start - 200, 0) : start])[-1].lstrip(bytes(range(0x80, 0xC0)))
    text = before.decode("utf-8", "replace")
    is_in_script = not text.rstrip()[-1:].isascii()
    # In Windows-1252, that would be a capital at the end of a small word.
    return "\ufffd" not in text and (is_in_script or (text[-1:].islower() and data[start] <= 0xC5))


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    if _is_cut(error.object, error.start, error.end):
        return f"{REPAIR_MARK}\ufffd", error.end
    return error.object[error.start : error.end].decode("cp1252", "replace") + REPAIR_MARK, error.end


codecs.register_error(REPAIR, _as_windows_1252)
