"""Responses that were saved as files, or pushed."""

from collections.abc import Iterator
from pathlib import Path

from haywain.batch import Batch, Item, in_batches
from haywain.errors import Incomplete, Unreadable
from haywain.run import Run
from nodes.extract.files import find_files, read_file
from nodes.sources.oai.pages import OaiPage, read_page
from nodes.sources.oai.scope import in_scope
from nodes.sources.oai.settings import OaiSource


def read_saved(run: Run[OaiSource], path: Path) -> Iterator[Batch]:
    has_records = has_end = is_increment = False
    for file in find_files(path, [".xml"]):
        try:
            page = _read(file)
        except Unreadable as error:
            run.fall_short(f"{file.name} {error}; replace the file, or take it away.")
            continue
        if page.verb not in ("ListRecords", "GetRecord", None):
            continue
        has_records, has_end = True, has_end or not page.token
        is_increment |= page.root.find("{*}request[@from]") is not None
        items = in_scope(run, page, file.name)
        for item in items if run.source.set else ():
            _check_set(item, run.source.set)
        run.announce(len(items))
        yield from in_batches(items)
    if not (has_records or run.result.causes):
        raise Incomplete(f"{path.name} holds no ListRecords or GetRecord response; only those carry records.")
    if has_end and not is_increment:
        run.listed_everything()
    elif has_records:
        run.result.messages.append(
            "The files are only a part of the provider's list, so no deletion is inferred."
        )


def _read(file: Path) -> OaiPage:
    page = read_page(read_file(file))
    if page.errors.keys() - {"noRecordsMatch"}:
        raise Unreadable(f"holds the OAI-PMH error {page.complaint}")
    return page


def _check_set(item: Item, wanted: list[str]) -> None:
    if item.state == "ok":
        specs = [f"{(spec.text or '').strip()}:" for spec in item.xml().iterfind("{*}header/{*}setSpec")]
        if not any(spec.startswith(f"{name}:") for spec in specs for name in wanted):
            item.set_aside(
                "excluded", "OUTSIDE_SET", "It is in another set; change the source's `set` to keep it."
            )
            item.raw = None
