"""Responses that were saved as files, or pushed."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from haywain.batch import Batch, in_batches
from haywain.errors import Incomplete, Unreadable
from haywain.run import Run
from nodes.extract.files import find_files, in_natural_order, read_file
from nodes.sources.oai.chain import IGNORE_SIZES
from nodes.sources.oai.datestamps import datestamp, moment
from nodes.sources.oai.evidence import Evidence
from nodes.sources.oai.pages import OaiPage, read_page
from nodes.sources.oai.scope import leave_out_by_date, leave_out_by_set
from nodes.sources.oai.settings import OaiSource, is_in


def read_saved(run: Run[OaiSource], path: Path) -> Iterator[Batch]:
    source, evidence = run.source, Evidence(run)
    ends = others = rows = size = 0
    given: dict[str, str] = {}  # tokens, each with the date on which its list began
    followed = set[str]()  # a response usually repeats the token that it answers
    lists: dict[str, str] = {}  # by the set that was asked for, when its latest list began
    is_by_date = False
    files = find_files(path, [".xml"], skip=[run.workspace.output])
    for file in sorted(files, key=lambda file: in_natural_order(file.as_posix())):
        try:
            page = _read(file, source.charset)
        except Unreadable as error:
            run.fall_short(f"{file.name} {error}; replace the file, or take it away.")
            continue
        if page.verb not in ("ListRecords", "GetRecord", None):
            continue
        if page.nameless:
            run.fall_short(
                f"{file.name} holds a record without an identifier; ask the provider to correct it."
            )
        asked = {key: text for one in page.root.iterfind("{*}request") for key, text in one.items() if text}
        date = datestamp(when, seconds=True) if (when := moment(page.date)) else ""
        if token := unquote(asked.get("resumptionToken", "").strip()):
            followed.add(token)
            date = given.get(token, date)  # a later page of one list is no later word on a record
        if page.verb == "ListRecords":
            ends, rows = ends + (not page.token), rows + len(page.items)
            if not token:
                lists[asked.get("set", "")] = max(date, lists.get(asked.get("set", ""), ""))
        else:
            others += 1
        given.update({unquote(page.token): date} if page.token else {})
        size = max(size, page.size or 0) if source.check_list_size else 0
        is_by_date |= asked.get("from") not in (None, source.start)
        is_by_date |= asked.get("until") not in (None, source.until)
        for item in page.items:
            leave_out_by_date(item, source)
            if source.set and not is_in(page.sets.get(item.id, []), source.set):
                leave_out_by_set(item)
        run.announce(len(page.items))
        yield from in_batches(page.items if run.pushed else evidence.current(page.items, date))
    if not (ends or given or others or run.result.causes):
        raise Incomplete(f"{path.name} holds no ListRecords or GetRecord response; only those carry records.")
    is_whole = bool(ends) and not (is_by_date or rows < size or (followed and followed != given.keys()))
    if rows < size and not run.pushed:
        run.fall_short(
            f"The responses in {path.name} announce {size:,} records, but hold {rows:,}; "
            f"add the missing pages, or {IGNORE_SIZES}."
        )
    elif is_whole:
        run.listed_everything()
    elif ends or given or others:
        run.result.messages.append(
            "The files are only a part of the provider's list, so no deletion is inferred."
        )
    if not run.pushed:
        yield from evidence.keep_newer(lists if is_whole and not run.result.causes else {})


def _read(file: Path, charset: str | None) -> OaiPage:
    page = read_page(read_file(file), charset)
    if page.errors.keys() - {"noRecordsMatch"}:
        raise Unreadable(f"holds the OAI-PMH error {page.complaint}")
    return page
