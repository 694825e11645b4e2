"""The config as it is now. While it cannot be read as a whole, the last good one holds."""

import threading
from pathlib import Path
from typing import Any

from haywain.config.includes import read_files, signatures
from haywain.config.workspace import Workspace, read_workspace
from haywain.errors import Faults, HaywainError
from haywain.verdict import explain


class LiveConfig:
    def __init__(self, path: Path) -> None:
        self._path, self._lock = path.absolute(), threading.Lock()
        self._signature: list[Any] = []
        self.faults: list[str] = []
        self._read()

    def workspace(self) -> Workspace:
        with self._lock:
            try:
                if signatures(self._main) != self._signature:
                    self._read()
            except (HaywainError, OSError) as error:
                self.faults = [f"The config is used as it was before its last edit. {explain(error)}"]
            return self._workspace

    def _read(self) -> None:
        self._main = read_files(self._path, Faults(), {})[0]
        signature, workspace = signatures(self._main), read_workspace(self._path)
        workspace.faults.raise_any()
        self._workspace, self._signature = workspace, signature
        self.faults = [
            f"'{name}' is left out. {' '.join(one.faults)}" for name, one in workspace.invalid.items()
        ]
