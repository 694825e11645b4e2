"""Opens a source's ledger only if its records may be shown."""

from collections.abc import Iterator
from contextlib import contextmanager

from haywain.app.inspection.ledgers import latest_ledger
from haywain.bookmark import out_of_date
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.ledger.ledger import Ledger
from nodes.load.forgotten import is_harvested_since


@contextmanager
def current_ledger(workspace: Workspace, source: Source) -> Iterator[Ledger]:
    """One that was rebuilt from an older copy holds records that have gone, until a harvest is complete."""
    with latest_ledger(workspace, source) as ledger:
        if (rebuilt := ledger.note("rebuilt")) and not is_harvested_since(rebuilt, source, ledger):
            raise out_of_date(source.name)
        yield ledger
