"""The second route to a provider's records: ListIdentifiers, and GetRecord for what we lack."""

from collections.abc import Iterator

from haywain.batch import Batch, Entry, Item, in_batches
from haywain.errors import Incomplete
from haywain.parallel import in_parallel
from haywain.run import Run
from nodes.sources.oai.chain import IGNORE_SIZES, Window
from nodes.sources.oai.scope import in_scope
from nodes.sources.oai.server import Server
from nodes.sources.oai.settings import OaiSource
from nodes.sources.oai.windows import Windows


def compare(run: Run[OaiSource], server: Server, window: Window, refetch_before: int = 0) -> Iterator[Batch]:
    """Fetches what the ledger lacks, and all that it has not had since the run `refetch_before`."""
    yield from run.until_stored()
    rows, size = 0, None
    for step, _ in Windows(server, "ListIdentifiers", lanes=1).read([window]):
        headers = in_scope(run, step.page, server.url)
        known = run.ledger.entries(header.id for header in headers)
        due = {h.id: h for h in headers if not _is_current(known.get(h.id), h, run.number, refetch_before)}
        settled = [header for header in due.values() if header.state != "ok"]
        yield Batch(settled, present=[header.id for header in headers if header.id not in due])
        yield from fetch(run, server, [header for header in due.values() if header.state == "ok"])
        rows, size = step.window.rows, step.window.size
    check_size(run, server, rows, size)


def fetch(run: Run[OaiSource], server: Server, headers: list[Item]) -> Iterator[Batch]:
    def get(header: Item) -> Item:
        item = server.record(header.id)
        item.datestamp = item.datestamp or header.datestamp
        return item

    return in_batches(in_parallel(get, headers, run.source.lanes), 10)


def check_size(run: Run[OaiSource], server: Server, rows: int, size: int | None) -> None:
    """The size may be an estimate, so only a wide gap is a fault by itself."""
    if size and run.source.check_list_size and size - rows > max(2, size // 20):
        raise Incomplete(
            f"{server.url} announced {size:,} records, but its list ended after {rows:,}; run again later, "
            f"or {IGNORE_SIZES}."
        )


def _is_current(entry: Entry | None, header: Item, run: int, refetch_before: int) -> bool:
    if entry is None or entry.listed < refetch_before:
        return False
    if header.state == "deleted" or entry.state == "deleted" or entry.gone:
        return header.state == entry.state == "deleted"
    if entry.state == "unfetched":
        return entry.touched == run
    return (header.datestamp or "") <= (entry.datestamp or "")
