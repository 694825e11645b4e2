"""What a cell's format says of its value: the zeros and words around a number, and that a date has no day.

Calamine reads no formats, so such cells are turned into text first. No digit of a value is dropped.
"""

import re
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from zipfile import ZipFile

from lxml import etree

from nodes.sources.table.rows import NO_YEAR

Rewrite = Callable[[bytes], bytes]

DATE_MARK = "\ufdd0"  # before the text of a cell that is a date; Unicode keeps it for such use

_BUILT_IN = {"2": "0.00", "16": "d-mmm", "17": "mmm-yy", "56": "m/d"}
_YEARLESS = re.compile(r"d|m|dm|dhms?|adhmps?").fullmatch  # of a format's letters, in order
_LITERALS = re.compile(r'"[^"]*"|\[[^\]]*\]|\\.|;.*')
# Outside quoted text: padding, colours, and the forms for numbers that are not positive.
_LAYOUT = re.compile(r'("[^"]*")|[_*].|\[[a-zA-Z]+\]|;.*')
_ZEROS = re.compile(r"""(?:"([^"<>&]*)")?(0+)(?:\.(0+))?(?:"([^"<>&]*)")?""").fullmatch  # and text around
_PLAIN_NUMBER = re.compile(r'(?i)^("[^"]*")?(?:general|[#,]*#0?)(?=(?:"[^"]*")?$)')
_XLSX_NUMBER = re.compile(
    rb'<c( r="\w+")? s="(\d+)"(?: t="n")?>(?:<f[^>]*>(?:[^<]*</f>)?)?<v>([0-9.]+)</v></c>'
)
_ODS_VALUE = re.compile(
    rb'office:value-type="(?:float" office:value="([0-9.]+)|date" office:date-value="(\d{4}-\d\d)-(\d\d))"'
    rb"([^>]*>\s*<text:p>([^<]*)</text:p>)"
)


def rewrites(package: ZipFile) -> dict[str, Rewrite]:
    """By the name of the part."""
    names = package.namelist()
    if "content.xml" in names:
        return {"content.xml": partial(_ODS_VALUE.sub, _ods_cell)}
    if not ({"xl/styles.xml", "xl/workbook.xml"} <= {*names} and (codes := _codes(package))):
        return {}
    is_from_1904 = re.search(rb'date1904="(1|true)"', package.read("xl/workbook.xml"))
    cell = partial(_xlsx_cell, codes, date(1904, 1, 1) if is_from_1904 else date(1899, 12, 30))
    return {name: partial(_XLSX_NUMBER.sub, cell) for name in names if "worksheets/" in name}


def _codes(package: ZipFile) -> dict[bytes, str]:
    """By the number of each style that matters: its zeros, "my" (month), "y" (year) or "d" (no year)."""
    styles = etree.fromstring(package.read("xl/styles.xml"), etree.XMLParser(resolve_entities=False))
    own = {one.get("numFmtId"): one.get("formatCode", "") for one in styles.iterfind("{*}numFmts/*")}
    codes = {}
    for number, style in enumerate(styles.iterfind("{*}cellXfs/*")):
        code = own.get(id := style.get("numFmtId", "")) or _BUILT_IN.get(id, "")
        letters = "".join(sorted({*filter(str.isalpha, _LITERALS.sub("", code).lower())}))
        code = re.sub(r'("[^"]*")|\\(.)|( )', lambda x: x[1] or f'"{x[2] or x[3]}"', _LAYOUT.sub(r"\1", code))
        code = _PLAIN_NUMBER.sub(r"\g<1>0", code.replace('""', ""))
        if letters in ("my", "y") or (_ZEROS(code) and code != "0"):
            codes[b"%d" % number] = code if _ZEROS(code) else letters
        elif _YEARLESS(letters.encode("ascii", "ignore").decode()):
            codes[b"%d" % number] = "d"
    return codes


def _xlsx_cell(codes: dict[bytes, str], epoch: date, cell: re.Match[bytes]) -> bytes:
    if not (code := codes.get(cell[2])) or (number := float(cell[3])) >= 1e15 or 0 < number < 1e-4:
        return cell[0]
    if zeros := _ZEROS(code):
        whole, _, fraction = f"{number:.15g}".partition(".")
        text = f"{whole.zfill(len(zeros[2]))}.{fraction.ljust(len(zeros[3] or ''), '0')}".rstrip(".")
        text = (zeros[1] or "") + text + (zeros[4] or "")
    elif code == "d":  # a spreadsheet adds the present year to a typed "12 March"
        text = DATE_MARK + NO_YEAR
    elif number.is_integer() and 60 < number < 2e6 and (day := epoch + timedelta(number)).day == 1:
        text = str(day.year) if code == "y" and day.month == 1 else DATE_MARK + day.isoformat()[:7]
    else:
        return cell[0]
    return b'<c%b t="str"><v>%b</v></c>' % (cell[1] or b"", text.encode())


def _ods_cell(cell: re.Match[bytes]) -> bytes:
    """ODS stores the text that is shown beside the value."""
    number, month, day, rest, shown = cell.groups()
    if month and _lacks_year(shown, month[2:4]):
        text = (DATE_MARK + NO_YEAR).encode()
    elif month and day != b"01":
        return cell[0]
    elif month:
        parts = len(re.findall(r"\d{1,4}|[^\W\d年月]+", shown.decode(errors="replace")))
        text = month[:4] if shown == month[:4] and month.endswith(b"01") else month if 0 < parts < 3 else b""
        text = DATE_MARK.encode() + text if text == month else text
    else:
        found = re.fullmatch(rb'([^\d"]*)(\d+(?:[.,]\d+)?)([^\d"]*)', shown)
        digits = found[2].replace(b",", b".") if found else b""
        text = found[1] + digits + found[3] if found and float(digits) == float(number) else b""
        text = b"" if text == number else text
    return b'office:value-type="string" office:string-value="%b"%b' % (text, rest) if text else cell[0]


def _lacks_year(shown: bytes, year: bytes) -> bool:
    numbers = re.findall(rb"\d+", shown)
    return 0 < len(numbers) < 3 and year not in numbers and max(map(len, numbers)) < 3
