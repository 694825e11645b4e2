"""Knowing a table, and proposing its keys."""

import re
from io import BytesIO

from haywain.errors import Refused, Unreadable
from haywain.http.client import Client
from haywain.http.response import Response
from haywain.pipeline import Detector, Offer
from nodes.extract.clues import OTHER_ID
from nodes.extract.documents import Document
from nodes.sources.table.header import id_column
from nodes.sources.table.layout import dialect_of
from nodes.sources.table.settings import TableSource
from nodes.sources.table.table import SUFFIXES, Table, open_table

# Headings, in lower case and without punctuation.
_ID = re.compile(r".*(id|identifier|key|no|nr|number|shelfmark|code|ref|reference)|ur[li]").fullmatch
_ACCESSION = re.compile("accession|inv(entory|entar)?n").match
_OWN_ID = re.compile(
    "accession|inv|object|item|record|cat|call|shelfmark|ref|local|unique|(uu|gu|p)id$"
).match
_FILES = re.compile(r".*(file|filename|filepath|scan|image)s?").fullmatch
_PARENT = re.compile(r"(is)?(parent|partof)(id)?").fullmatch
_FILE_NAME = re.compile(r"(?!.*://).+\.[A-Za-z][A-Za-z0-9]{1,3}").fullmatch


def recognise(url: str, response: Response, http: Client) -> Offer | None:
    document = Document(url, BytesIO(response.body), url, response.charset)
    try:
        with open_table(document, TableSource(type="table", path="any")) as table:
            columns = _columns(table)
    except Unreadable as error:
        if response.status < 400 and document.suffix in SUFFIXES and isinstance(error, Refused):
            raise ValueError(f"it {error}") from None
        return None
    is_regular = all(len(cells) == len(table.header) > 1 for _, cells in table.sample[:10])
    keys = _keys(columns) if dialect_of(table.named) == "plain" else {}
    has_id = keys.get("id") or id_column(None, table.named)
    is_table = not table.text or document.suffix in SUFFIXES or (is_regular and has_id)
    if response.status >= 400 or not (table.sample and is_table):
        return None
    return Offer(f"a table with the columns {', '.join(table.named[:8])}"[:200], {"url": url} | keys)


def _columns(table: Table) -> dict[str, list[str]]:
    rows = [cells for _, cells in table.sample if sum(map(bool, cells)) > 1 or len(table.named) == 1]
    named = ((at, heading) for at, heading in enumerate(table.headings) if heading in table.named)
    return {heading: ["".join(cells[at : at + 1]).strip() for cells in rows] for at, heading in named}


def _proposed_id(columns: dict[str, list[str]], bare: dict[str, str]) -> str | None:
    """None where several columns fit. A running number may change with sorting, unless it is called an id."""
    unique = [
        heading
        for heading, cells in columns.items()
        if all(cells) and len(set(cells)) == len(cells) and _ID(bare[heading]) and not OTHER_ID(bare[heading])
    ]
    fitting = [one for one in unique if _ACCESSION(bare[one]) or not _is_running(columns[one])]
    fitting = fitting or [one for one in unique if _OWN_ID(bare[one]) and bare[one].endswith("id")]
    for is_likely in (_ACCESSION, _OWN_ID, lambda name: name not in ("url", "uri"), bool):
        if best := [heading for heading in fitting if is_likely(bare[heading])]:
            return best[0] if len(best) == 1 else None
    return None


def _is_running(cells: list[str]) -> bool:
    numbers = [cell.rstrip(".") for cell in cells]
    return any(numbers == [str(first + n) for n in range(len(cells))] for first in (0, 1, 2))


def _keys(columns: dict[str, list[str]]) -> dict[str, str | list[str] | None]:
    bare = {heading: re.sub(r"[\W_]", "", heading.lower()) for heading in columns}
    id = id_column(None, list(columns)) or _proposed_id(columns, bare)
    ids = set(columns.get(id or "", ()))
    files = [one for one, cells in columns.items() if _FILES(bare[one]) and any(map(_FILE_NAME, cells))]
    parents = (one for one, cells in columns.items() if _PARENT(bare[one]) and ids.intersection(cells))
    is_dspace = {"id", "collection"} <= columns.keys() and any(one.startswith("dc.") for one in columns)
    has_bars = any("|" in cell for one in files for cell in columns[one])
    has_double_bars = is_dspace or any("||" in cell for cells in columns.values() for cell in cells)
    return {
        "id": None if id_column(None, list(columns)) else id,
        "split": "|" if has_bars else "||" if has_double_bars else None,
        "files": files[0] if len(files) == 1 else files,
        "parent": next(parents, None),
    }


detector = Detector(recognise, is_generic=True)
