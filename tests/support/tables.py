"""Workbooks, written by hand so that no library stands between a test and the file's cells."""

from datetime import date
from io import BytesIO
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006/relationships"


def zipped(files):
    with ZipFile(data := BytesIO(), "w", ZIP_DEFLATED) as package:
        for name, text in files.items():
            package.writestr(name, text)
    return data.getvalue()


def xlsx(stray="", merged=(), has_struck_style=False, **sheets):
    """Each sheet is a list of rows. `stray` is the XML of further rows, and `merged` has ranges."""

    def cell(place, value):
        if isinstance(value, bytes):  # the rest of its XML
            return f'<c r="{place}"{value.decode()}</c>'
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>' if value else ""
        if isinstance(value, date):
            return f'<c r="{place}" s="1"><v>{(value - date(1899, 12, 30)).days}</v></c>'
        return f'<c r="{place}" t="{"b" if isinstance(value, bool) else "n"}"><v>{value + 0}</v></c>'

    merges = "".join(f'<mergeCell ref="{one}"/>' for one in merged)
    merges = merges and f"<mergeCells>{merges}</mergeCells>"
    files, names, relations = {}, "", ""
    for n, (name, rows) in enumerate(sheets.items(), 1):
        data = "".join(
            f'<row r="{r}">{"".join(cell(f"{chr(65 + c)}{r}", value) for c, value in enumerate(row))}</row>'
            for r, row in enumerate(rows, 1)
        )
        files[f"xl/worksheets/sheet{n}.xml"] = (
            f'<worksheet xmlns="{_MAIN}"><sheetData>{data}{stray}</sheetData>{merges}</worksheet>'
        )
        names += f'<sheet name="{name}" sheetId="{n}" r:id="r{n}"/>'
        relations += (
            f'<Relationship Id="r{n}" Type="{_RELATIONS}/worksheet" Target="worksheets/sheet{n}.xml"/>'
        )
    book = f'<Relationship Id="r" Type="{_RELATIONS}/officeDocument" Target="xl/workbook.xml"/>'
    own = '<numFmt numFmtId="164" formatCode="000"/><numFmt numFmtId="165" formatCode="yyyy"/>'
    formats = "".join(f'<xf numFmtId="{number}"/>' for number in (0, 14, 2, 17, 164, 165))
    fonts = "<fonts><font/><font><strike/></font></fonts>" if has_struck_style else ""  # which is number 6
    styles = f'<numFmts>{own}</numFmts>{fonts}<cellXfs>{formats}<xf fontId="1"/></cellXfs>'
    files["_rels/.rels"] = f'<Relationships xmlns="{_PACKAGE}">{book}</Relationships>'
    files["xl/_rels/workbook.xml.rels"] = f'<Relationships xmlns="{_PACKAGE}">{relations}</Relationships>'
    files["xl/styles.xml"] = f'<styleSheet xmlns="{_MAIN}">{styles}</styleSheet>'
    files["xl/workbook.xml"] = (
        f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATIONS}"><sheets>{names}</sheets></workbook>'
    )
    return zipped(files)


def ods(styles="", **sheets):
    def cell(value):
        if value is None:
            return "<table:covered-table-cell/>"
        if isinstance(value, tuple):  # a value, and the number of rows that it is merged over
            return cell(value[0]).replace(" ", f' table:number-rows-spanned="{value[1]}" ', 1)
        if isinstance(value, bytes) and value.startswith(b"<"):  # its XML
            return value.decode()
        if isinstance(value, bytes):  # a formula without a result
            return f'<table:table-cell table:formula="{value.decode()}"/>'
        if isinstance(value, str):
            kind = 'office:value-type="string"' if value else ""
        elif isinstance(value, bool):
            kind = f'office:value-type="boolean" office:boolean-value="{str(value).lower()}"'
        elif isinstance(value, date):
            kind = f'office:value-type="date" office:date-value="{value}"'
        else:
            kind = f'office:value-type="float" office:value="{value}"'
        return f"<table:table-cell {kind}><text:p>{escape(str(value))}</text:p></table:table-cell>"

    def table(name, rows):
        cells = ("".join(map(cell, row)) or cell("") for row in rows)
        body = "".join(f"<table:table-row>{one}</table:table-row>" for one in cells)
        return f'<table:table table:name="{name}">{body}</table:table>'

    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "manifest", "style")
    )
    spaces += ' xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"'
    styles = f"<office:automatic-styles>{styles}</office:automatic-styles>"
    body = f"<office:spreadsheet>{''.join(table(*sheet) for sheet in sheets.items())}</office:spreadsheet>"
    content = f"<office:document-content {spaces}>{styles}<office:body>{body}</office:body>"
    content += "</office:document-content>"
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": f"<manifest:manifest {spaces}/>",
            "content.xml": content,
        }
    )
