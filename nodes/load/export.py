"""Brings the source's files up to date with its ledger."""

from typing import Any

from haywain import plugins
from haywain.node import once
from haywain.run import Run


def write_exports(run: Run[Any]) -> None:
    run.ledger.flush()  # no file may tell of what the ledger could still lose
    with run.publishing:
        for name in run.source.load:
            if name in plugins.names("exports") and name not in run.workspace.repositories:
                plugins.load("exports", name)(run)


export = once({"export": write_exports})
