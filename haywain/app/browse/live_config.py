"""The config as it is now. While it cannot be read as a whole, the last good one holds."""

import threading
from pathlib import Path

from haywain.config.workspace import Workspace, read_workspace
from haywain.errors import HaywainError
from haywain.verdict import explain


class LiveConfig:
    def __init__(self, path: Path) -> None:
        self._path, self._lock = path.absolute(), threading.Lock()
        self.faults: list[str] = []
        self._read()

    def workspace(self) -> Workspace:
        with self._lock:
            try:
                if self._workspace.is_edited():
                    self._read()
            except (HaywainError, OSError) as error:
                self.faults = [f"The config is used as it was before its last edit. {explain(error)}"]
            return self._workspace

    def _read(self) -> None:
        workspace = read_workspace(self._path)
        workspace.faults.raise_any()
        self._workspace = workspace
        self.faults = [
            f"'{name}' is left out. {' '.join(one.faults)}" for name, one in workspace.invalid.items()
        ]
