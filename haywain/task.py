"""What a user or the push service asks for, and so which steps of a graph run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from haywain.node import Step
from haywain.run import Options

Mode = Literal["harvest", "preview", "push", "publish", "ingest", "undo", "withdraw", "restore", "verify"]

_STEPS: dict[Mode, tuple[Step, ...]] = {
    "harvest": ("prepare", "harvest", "reconcile", "settle", "export", "ingest", "finish"),
    "preview": ("sample", "settle sample"),
    "push": ("receive", "reconcile pushed", "settle pushed"),
    "publish": ("export", "ingest queued"),  # lets exports and targets catch up with pushes
    "ingest": ("ingest", "finish"),
    "undo": ("undo",),
    "withdraw": ("withdraw", "refresh", "settle", "export", "ingest queued"),
    "restore": ("restore", "refresh", "settle", "export", "ingest queued"),
    "verify": (),  # it needs the lock and the ledger, and runs no graph
}
# What each option puts in the place of a step; None leaves the step out.
_INSTEAD: dict[str, dict[Step, Step | None]] = {
    "offline": {"prepare": None, "harvest": "replay", "reconcile": "reconcile replayed"},
    "queue_only": {"prepare": "prepare offline", "ingest": "queue"},
    "dry_run": {
        **{"prepare": None, "prepare offline": None, "export": None, "queue": None, "finish": None},
        **{"harvest": "plan harvest", "ingest": "plan ingest", "undo": "plan undo"},
    },
}


@dataclass(frozen=True)
class Task(Options):
    """Nodes see only the Options."""

    mode: Mode = "harvest"
    offline: bool = False
    queue_only: bool = False
    dry_run: bool = False
    pushed: Path | None = None  # the body of a push

    @property
    def is_read_only(self) -> bool:
        return self.dry_run or self.mode == "preview"

    @property
    def steps(self) -> frozenset[Step]:
        steps = list(_STEPS[self.mode])
        for option, instead in _INSTEAD.items():
            if getattr(self, option):
                steps = [other for step in steps if (other := instead.get(step, step))]
        return frozenset(steps)
