"""Responses that were saved as files, or pushed."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from haywain.batch import Batch, in_batches
from haywain.errors import Incomplete, Unreadable
from haywain.run import Run
from nodes.extract.files import find_files, read_file
from nodes.sources.oai.chain import IGNORE_SIZES
from nodes.sources.oai.pages import OaiPage, read_page
from nodes.sources.oai.scope import leave_out_by_date, leave_out_by_set
from nodes.sources.oai.settings import OaiSource, is_in


def read_saved(run: Run[OaiSource], path: Path) -> Iterator[Batch]:
    ends = others = rows = 0
    given, followed = set[str](), set[str]()  # tokens; a response usually repeats the one that it answers
    sizes, is_increment = set[int](), False
    for file in find_files(path, [".xml"], skip=[run.workspace.output]):
        try:
            page = _read(file, run.source.charset)
        except Unreadable as error:
            run.fall_short(f"{file.name} {error}; replace the file, or take it away.")
            continue
        if page.verb not in ("ListRecords", "GetRecord", None):
            continue
        if page.nameless:
            run.fall_short(
                f"{file.name} holds a record without an identifier; ask the provider to correct it."
            )
        if page.verb == "ListRecords":
            ends, rows = ends + (not page.token), rows + len(page.items)
        else:
            others += 1
        given.update([unquote(page.token)] if page.token else [])
        tokens = (request.get("resumptionToken") for request in page.root.iterfind("{*}request"))
        followed.update(unquote(token.strip()) for token in tokens if token)
        sizes.update([page.size] if page.size and run.source.check_list_size else [])
        is_increment |= page.root.find("{*}request[@from]") is not None
        for item in page.items:
            leave_out_by_date(item, run.source)
            if run.source.set and not is_in(page.sets.get(item.id, []), run.source.set):
                leave_out_by_set(item)
        run.announce(len(page.items))
        yield from in_batches(page.items)
    if not (ends or given or others or run.result.causes):
        raise Incomplete(f"{path.name} holds no ListRecords or GetRecord response; only those carry records.")
    is_short = rows < max(sizes, default=0)
    has_gap = (given and not ends) or (followed and followed != given)
    if is_short and ends and given:
        run.fall_short(
            f"The files in {path.name} announce {max(sizes):,} records, but hold {rows:,}; "
            f"put the missing pages back, or {IGNORE_SIZES}."
        )
    elif (ends or others) and not (is_increment or is_short or has_gap):
        run.listed_everything()
    elif ends or given or others:
        run.result.messages.append(
            "The files are only a part of the provider's list, so no deletion is inferred."
        )


def _read(file: Path, charset: str | None) -> OaiPage:
    page = read_page(read_file(file), charset)
    if page.errors.keys() - {"noRecordsMatch"}:
        raise Unreadable(f"holds the OAI-PMH error {page.complaint}")
    return page
