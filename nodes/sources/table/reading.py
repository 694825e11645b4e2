"""Makes an item of each row. Its bytes are a JSON object of its filled cells, by heading."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

import msgspec
import orjson

from haywain.batch import JSON, Batch, Item
from haywain.errors import Refused, Unreadable
from haywain.field_names import is_name_of
from haywain.metadata.crosswalk import place_of
from haywain.metadata.dates import literal_date
from haywain.metadata.text import field_name
from haywain.run import Run
from nodes.extract.documents import Document, Format, NoRecords
from nodes.extract.records import read_records
from nodes.filters.rules import Rules, has_excluded_value
from nodes.sources.table import rows
from nodes.sources.table.corrections import find_corrections
from nodes.sources.table.date_columns import doubtful_dates, doubts_in
from nodes.sources.table.header import USUAL_IDS, find_column
from nodes.sources.table.layout import Layout, unescape_formula
from nodes.sources.table.mapping import field_of, row_fields
from nodes.sources.table.margins import Foot, instructions_in
from nodes.sources.table.merges import filled_across
from nodes.sources.table.settings import TableSource
from nodes.sources.table.shortened_ids import without_shortened_ids
from nodes.sources.table.survey import Survey
from nodes.sources.table.table import SUFFIXES, Table, grouped, open_table

_ACCEPT = "text/csv, text/tab-separated-values, */*;q=0.8"
_NUMERIC_DATE = re.compile(r"\d\d?[/.-]\d\d?[/.-]\d{2,4}|\d{4,5}").fullmatch
_encode = msgspec.json.Encoder().encode


def split_table(survey: Survey, document: Document, run: Run[TableSource]) -> Iterator[Item]:
    path = document.content if isinstance(document.content, Path) and not run.pushed else None
    if path and survey.is_content(path):
        document.is_content = True
        return
    with open_table(document, run.source) as table:
        if not table.named:
            raise NoRecords("is empty; put the table there, or correct the source's settings")
        layout = Layout(table.named, run.source, survey.parts, document.name)
        is_plain = layout.is_guess and layout.dialect == "plain" and not layout.files
        if is_plain and path and survey.is_among_content(path):
            raise Refused(
                "lies among another table's files, and no row names it, so it may be content; move it, "
                "or set `dialect: plain` if all these files are tables of records"
            )
        _check_guesses(table, layout, run)
        if table.sheets and not run.pushed:
            now, note = table.sheets, f"sheets of {run.http.redact(document.name)}"
            was = run.ledger.note(note, now)
            if was[0] != now[0] and was[1:] != now[1:]:  # otherwise it has only been renamed
                raise Refused(
                    f"was read from its sheet '{was[0]}', but the first with the id column is now "
                    f"'{now[0]}'; put that right, or name the sheet in the source's `sheet`"
                )
            survey.sheets[note] = now
        document.names_files = bool(layout.files)
        prefix = "fields." if layout.dialect == "export" else ""
        columns = tuple(field_of(heading.removeprefix(prefix)) for heading in table.named)
        last, odd = None, tuple(map(field_of, survey.odd_headings(table.named)))
        for item in _items(table, layout, document, path and path.parent, run.source):
            item.odd_fields, item.columns = odd, columns
            if last:
                yield last
            last = item
        if last and table.text and not table.text.ends_in_line_break and _is_cut(last, table, run):
            raise Unreadable(
                "is cut off within its last row (if that row is whole, end it with a line break)"
            )
        yield from filter(None, [last])
        if table.text and table.text.was_repaired:
            table.notes.insert(0, "is not UTF-8, so it was read as Windows-1252; `encoding` names another")
        table.notes[:0] = _unread_dates(table, run.source)
        if len(table.notes) > 10:
            table.notes[9:] = [f"has {len(table.notes) - 9:,} further notes, sums or comments"]
        run.result.messages += [f"{run.http.redact(document.name)} {note}." for note in table.notes]


def _check_guesses(table: Table, layout: Layout, run: Run[TableSource]) -> None:
    """What the headings suggest must be what they suggested when these rows were stored."""

    def stored(heading: str) -> list[Item]:
        at = table.headings.index(heading)
        entries = run.ledger.entries("".join(cells[at : at + 1]).strip() for _, cells in table.sample)
        return run.ledger.items([one for one in entries.values() if one.version and one.block is not None])

    if run.pushed:
        return
    earlier = stored(layout.id)
    usual = {find_column(name, table.named) or layout.id for name in USUAL_IDS} - {layout.id}
    for other in () if run.source.id else usual:
        if len(stored(other)) > len(earlier):
            raise Refused(f"has both '{layout.id}' and '{other}'; name one in the source's `id`")
    was = {(item.context or {}).get("dialect", "plain") for item in earlier}
    is_new_export = layout.dialect == "export" and run.baseline.has_new_scope
    if layout.is_guess and was and layout.dialect not in was and not is_new_export:
        raise Refused(
            f"was read with `dialect: {min(was)}`, but its headings now suggest `dialect: {layout.dialect}`; "
            "set the right one in the source"
        )


def _items(
    table: Table, layout: Layout, document: Document, folder: Path | None, source: TableSource
) -> Iterator[Item]:
    exclude, doubts = source.exclude, doubts_in(table, source) if layout.dialect != "export" else []
    headings, width, last_id = table.headings, len(table.headings), " "
    id_at, has_repeats = headings.index(layout.id), len(set(headings)) < width
    header, noted, has_bare_id = rows.folded(table.header), set[str](), False
    waiting: list[tuple[int, bool, Item]] = []  # rows that may be a footer, unless a record follows
    names = set(header) - {""}
    is_typed = len(names) > 1 and layout.dialect != "export"  # an export's rows are in order of id
    foot, instructions = Foot(width), instructions_in(table.sample, headings, id_at) if is_typed else set()
    last_number, last_cells = 0, list[str]()  # of the last row that may be a record
    misquoted = table.text.misquoted if table.text else set()
    # Some programs end every row but the header with a separator.
    usual = max(Counter(len(cells) for _, cells in table.sample).most_common(1) or [(0, 0)])[0]
    # Where rows do not leave out their last cells, a short one may lack any, and the rest have moved.
    whole = sum(len(cells) >= width for _, cells in table.sample)
    short = sum(1 < len(cells) < width for _, cells in table.sample)
    are_whole = bool(table.text) and whole >= 3 * max(short, 1)
    used, has_nulls = rows.used_width(table.header, table.sample) if table.text else width, False
    identifiers = {
        at: layout.may_hold_dates(one) for at, one in enumerate(headings) if layout.holds_identifiers(one)
    }
    # What is merged with the id is a heading. In other columns than a filter's, a value is better said once.
    merges = [one for one in table.merges if one.width > 1 and one.column != id_at]
    filtered = [at for at, heading in enumerate(headings) if layout.is_filtered(heading) and at != id_at]
    for number, cells in filled_across(table.rows, merges, filtered) if merges else table.rows:
        table.last_width, is_short = len(cells), len(cells) < width
        id = cells[id_at].strip() if id_at < len(cells) else ""
        if (layout.id in cells or id.casefold() in names) and rows.is_header(cells, header, layout.id):
            if rows.folded(cells) != header:  # as where files were joined
                raise Refused(f"has a different header in row {number:,}; save each table in its own file")
            continue
        if last_id == " " and is_name_of(layout.id, id) and rows.is_second_header(cells, headings):
            table.notes.append(f"has further headings in row {number:,}, which is no record: '{id[:60]}'")
            continue
        if last_id == " " and id == layout.id:  # as where that heading is merged over both
            raise Refused(f"has a second row of headings in row {number:,}; put all headings in one row")
        if len(cells) != width or number in misquoted:
            if fault := rows.misfit(cells, width, usual, number in misquoted):
                yield _unidentified("BAD_ROW", f"Row {number:,} {fault}")
                continue
            cells = (cells + [""] * width)[:width]
        if used < width and (stray := "".join(cells[used:]).strip()):
            detail = f"Row {number:,} has '{stray[:60]}' beyond the last heading, so its cells may have moved"
            remedy = (
                "put quotation marks around any cell that holds the separator, or give that column a heading"
            )
            yield _unidentified("BAD_ROW", f"{detail}; {remedy}.")
            continue
        if not rows.NULLS.isdisjoint(cells) and layout.dialect != "export":
            if not has_nulls:
                table.notes.append(f"has NULL or \\N from row {number:,} on, which count as empty")
            cells = [
                "" if cell in rows.NULLS and not layout.decides_by(heading, cell) else cell
                for heading, cell in zip(headings, cells, strict=True)
            ]
            id, has_nulls = cells[id_at].strip(), True
        if not rows.ERROR_VALUES.isdisjoint(cells):
            failed = {
                name: one for name, one in zip(headings, cells, strict=True) if one in rows.ERROR_VALUES
            }
            if vital := next((name for name in failed if layout.is_vital(name)), None):
                remedy = rows.REMEDIES.get(failed[vital], "correct its formula")
                yield _unidentified(
                    "BAD_ROW", f"Row {number:,} has {failed[vital]} under '{vital}'; {remedy}."
                )
                continue
            table.notes += _notes_on_emptied(failed, number, noted)
            cells = ["" if cell in rows.ERROR_VALUES else cell for cell in cells]
        if fault := _altered_identifier(table, number, cells, identifiers):
            yield _unidentified("BAD_ROW", f"Row {number:,} {fault}")
            continue
        row: dict[str, Any] = dict(compress(zip(headings, cells, strict=True), cells))
        if has_repeats:
            row = grouped(headings, cells)
        if not id and not "".join(cells).strip():
            continue
        is_alone = len(row) == 1
        if layout.dialect == "workbench" and cells[0].startswith("#"):
            if is_alone or layout.is_surely_workbench:
                table.notes.append(f"has a comment in row {number:,}, which is no record: '{cells[0][:60]}'")
            else:
                remedy = "set `dialect: workbench` if it is a comment, or `dialect: plain` if it is a record"
                yield _unidentified("BAD_ROW", f"Row {number:,} starts with #; {remedy}.")
        elif not id:
            yield _unidentified(
                "MISSING_ID", f"Row {number:,} has nothing under '{layout.id}'; give it an id."
            )
        elif ((" " in id or id.lower() in rows.SUMS) and rows.is_sum(id, last_id, cells)) or (
            (is_alone or id[-1] == ":") and rows.is_note(id, last_id, width, is_alone)
        ):
            table.notes.append(f"has a note or a sum in row {number:,}, which is no record: '{id[:60]}'")
            if is_short and is_alone:  # a spreadsheet would have saved the empty cells too
                document.doubt = f"has a line {number:,} that may be an error message, '{id[:60]}'"
        elif (is_short or is_alone) and rows.is_foreign(id, last_id, is_short):
            detail = f"Row {number:,} does not look like the others, so the table may be damaged: '{id[:60]}'"
            yield _unidentified("BAD_ROW", f"{detail}. Export it again, or give that row all its cells.")
        elif is_short and not is_alone and are_whole:
            detail = f"Row {number:,} has {table.last_width:,} cells, but the others have {width:,}"
            yield _unidentified("BAD_ROW", f"{detail}; add a separator for each cell that is missing.")
        else:
            # In a text file, rows are numbered by their lines.
            is_apart = number > last_number + 1 and (
                not table.text or number > last_number + 1 + "".join(last_cells).count("\n")
            )
            last_number, last_cells = number, cells
            is_doubtful = len(names) > 1 and foot.takes(id, last_id, cells, len(row), is_apart)
            if id.lower() in rows.SUMS:
                table.notes.append(
                    f"has the id '{id}' in row {number:,}. That row is taken for a record; if it is a sum, "
                    "remove it or name its id under `exclude`"
                )
            id = unescape_formula(id) if layout.dialect == "export" else id
            context = layout.context(row, folder) if layout.has_context else None
            if doubts and (dates := doubtful_dates(cells, doubts, source.split)):
                context = (context or {}) | {"doubtful_dates": dates}
                if "dates" not in noted:
                    noted.add("dates")
                    table.notes.append(
                        f"has a date in row {number:,} that the others in its column show to be ambiguous. "
                        "Such a cell is kept as text and gives no `date`; write it as YYYY-MM-DD or YYYY/YYYY"
                    )
            item = Item(id, _encode(row), context=context, media_type=JSON)
            if number in instructions:
                yield _unless_excluded(item, number, exclude, "instructions", "move it below another record")
                continue
            if not (is_doubtful or is_alone or waiting):  # the usual case
                last_id = id
                yield item
                continue
            waiting.append((number, is_alone, item))
            if is_doubtful:
                continue
            for at, is_bare, item in waiting:
                if is_bare and len(names) > 1 and not has_bare_id:
                    table.notes.append(
                        f"has only an id in row {at:,}, '{item.id[:60]}'. Such a row is taken for a record; "
                        "if it is a heading, remove it or name its id under `exclude`"
                    )
                    has_bare_id = True
                yield item
            waiting, last_id = [], id
    for number, _, item in waiting:
        yield _unless_excluded(item, number, exclude, "a footer or a legend", "move it above another record")


def _notes_on_emptied(cells: dict[str, str], number: int, noted: set[str]) -> Iterator[str]:
    """One for the first cell of each kind. `cells` is by heading."""
    for heading, cell in cells.items():
        if (kind := cell if cell in (rows.STRUCK, rows.MAYBE_YEAR, rows.NO_YEAR) else "") not in noted:
            noted.add(kind)
            yield (
                f"has {cell} under '{heading}' in row {number:,}. Any such cell counts as empty; "
                f"{rows.REMEDIES[cell]}"
                if kind
                else f"has errors of formulas from row {number:,} on, such as {cell}, which count as empty"
            )


def _unless_excluded(item: Item, number: int, exclude: Rules, what: str, otherwise: str) -> Item:
    if any(is_name_of(name, "id") and has_excluded_value([item.id], ids) for name, ids in exclude.items()):
        return item
    remedy = f"If it is {what}, remove it or name its id under `exclude`; if not, {otherwise}"
    return _unidentified("BAD_ROW", f"Row {number:,}, '{item.id[:60]}', is unlike the rest. {remedy}.")


def _altered_identifier(table: Table, number: int, cells: list[str], columns: dict[int, bool]) -> str | None:
    """`columns` says for each whether it may hold dates."""
    for at, may_be_date in columns.items():
        if ("+" in (cell := cells[at]) and rows.is_scientific(cell)) or cell in table.rounded:
            what, remedy = "a number that a spreadsheet has rounded", ""
        elif not may_be_date and (rows.is_short_date(cell) if table.text else (number, at) in table.dates):
            what = "a date, as a spreadsheet makes of 1-2"
            remedy = " If it is right, keep the table as XLSX." if table.text else ""
        else:
            continue
        return (
            f"has {cell or 'a value'} under '{table.headings[at]}', {what}; take the value from the "
            f"original, and format that column as text.{remedy}"
        )
    return None


def _unidentified(reason: str, detail: str) -> Item:
    return Item("", state="failed", reason=reason, detail=detail)


def _unread_dates(table: Table, source: TableSource) -> Iterator[str]:
    """Spreadsheets save dates as 01/04/1923 or as a count of days, which only a guess could read."""
    for at, heading in enumerate(table.headings):
        is_date = "date" in (place_of(field_name(heading), source.mods) or "")
        for number, cells in table.sample if is_date else ():
            if _NUMERIC_DATE(cell := "".join(cells[at : at + 1]).strip()) and not literal_date(cell):
                yield (
                    f"has the ambiguous date {cell} under '{heading}' in row {number:,}. Such a cell is kept "
                    "as text and gives no `date`; write it as YYYY-MM-DD"
                )
                break


def _is_cut(last: Item, table: Table, run: Run[TableSource]) -> bool:
    """For a file that has no final line break. Its last row is short, or is the start of what it was."""
    widths = [len(cells) for _, cells in table.sample[:-1]]
    if table.last_width < min([len(table.header), *widths]):
        return True
    entries = run.ledger.entries([last.id]).values()
    earlier = [
        item.raw or b"" for item in run.ledger.items([one for one in entries if one.block is not None])
    ]
    return any(raw != last.raw and raw.startswith((last.raw or b"").rstrip(b'"]}')) for raw in earlier)


def _cell(item: Item, name: str, source: TableSource) -> str | None:
    row = orjson.loads(item.raw or b"{}")
    value = row.get(find_column(name, list(row)), "")
    return str(value[0] if isinstance(value, list) else value).strip()


def read_table(run: Run[TableSource]) -> Iterator[Batch]:
    finder, survey = None, Survey(run)
    format = Format(partial(split_table, survey), SUFFIXES, _ACCEPT, _cell, row_fields)
    for batch in without_shortened_ids(run, read_records(run, format)):
        if exported := [
            item for item in batch.items if item.context and item.context.get("dialect") == "export"
        ]:
            find_corrections(run, exported)
        if named := [item for item in batch.items if item.context and item.context.get("files")]:
            from nodes.sources.table.files import FileFinder  # loads the modules of repositories

            finder = finder or FileFinder(run, survey)
            finder.complete(named)
        yield batch
    if survey.sheets:
        yield Batch(notes=dict(survey.sheets))
    if run.result.listed_since and not run.result.causes:
        for parent in run.ledger.entries(survey.parts).values():
            if parent.version and parent.listed < run.result.listed_since and not parent.pushed:
                return run.fall_short(
                    f"The row {parent.id} has gone, but other rows are still its parts, so nothing is "
                    "deleted; put it back, or remove those rows or give them another parent."
                )
