"""Number formats of XLSX, and a header whose first cell is empty."""

from io import BytesIO
from xml.sax.saxutils import quoteattr
from zipfile import ZipFile

import pytest

from nodes.sources.table.formats import DATE_MARK, rewrites
from nodes.sources.table.header import find_header
from nodes.sources.table.rows import NO_YEAR


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ("0.00_ ", 1991.1, "1991.10"),
        (r"0.00_);[Red]\(0.00\)", 1992.1, "1992.10"),
        ("[Blue]000_ ", 7, "007"),
        ('"MS_"000', 12, "MS_012"),
        ('0" BC"', 500, "500 BC"),
        (r"0\ \B\C", 500, "500 BC"),
        ('General" BC"', 500, "500 BC"),
        ('#,##0 "BCE"', 1200, "1200 BCE"),
        ("#,##0", 1200, "1200"),
        ("d-mmm", 46093, DATE_MARK + NO_YEAR),
        ("d-mmm-yy", 46093, "46093"),
        ("[>100]000", 7, "7"),
    ],
)
def test_padding_and_colours_do_not_hide_a_format(code, value, shown):
    formats = f'<numFmts><numFmt numFmtId="164" formatCode={quoteattr(code)}/></numFmts>'
    with ZipFile(BytesIO(), "w") as package:
        package.writestr("xl/styles.xml", f'<s>{formats}<cellXfs><xf numFmtId="164"/></cellXfs></s>')
        package.writestr("xl/workbook.xml", "")
        package.writestr(sheet := "xl/worksheets/1.xml", "")
        rewrite = rewrites(package).get(sheet, bytes)
    assert f"<v>{shown}</v>".encode() in rewrite(f'<c s="0"><v>{value}</v></c>'.encode())


def test_row_numbers_need_no_heading():
    rows = [["", "Accession", "title"], ["0", "A50", "Mill"], ["1", "A51", "Ford"]]
    assert find_header(list(enumerate(rows, 1)), None) == (0, False)
