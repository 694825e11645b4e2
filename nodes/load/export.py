"""Brings the source's files up to date with its ledger."""

from typing import Any

from haywain import plugins
from haywain.node import when_done
from haywain.run import Run


@when_done
def export(run: Run[Any]) -> None:
    if run.options.mode in ("harvest", "publish") and not run.options.dry_run:
        run.ledger.flush()  # no file may tell of what the ledger could still lose
        with run.publishing:
            for name in run.source.load:
                if name in plugins.names("exports") and name not in run.workspace.repositories:
                    plugins.load("exports", name)(run)
