"""The keys of a METS source."""

from itertools import permutations
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from haywain.config.source import Source


class Folders(msgspec.Struct, kw_only=True):
    """Where each folder of a batch set is, from the set's own."""

    new: str = "mets/new"
    updates: str = "mets/updates"
    files: str = "files"
    work: str = "work"
    completed: str = "completed"
    failed: str = "failed"
    completed_batch_files: str = "completedBatchFiles"
    failed_batch_files: str = "failedBatchFiles"
    logs: str = "logs"
    images: str = "images"
    tasks_temp: str = "tasksTemp"

    def __post_init__(self) -> None:
        for key in self.__struct_fields__:
            path = PurePosixPath(getattr(self, key).replace("\\", "/").strip("/"))
            if not path.parts or ".." in path.parts:
                raise ValueError(f"'{key}' must name a folder inside the batch set")
            setattr(self, key, str(path))
        # Clearing one folder must never empty another.
        for (key, name), (other, outer) in permutations(msgspec.structs.asdict(self).items(), 2):
            if f"{name}/".lower().startswith(f"{outer}/".lower()):
                raise ValueError(f"'{key}' needs a folder of its own, apart from that of '{other}'")


class MetsSource(Source, kw_only=True):
    load: list[str] = msgspec.field(default_factory=lambda: ["json", "ocfl"])
    folders: Folders = msgspec.field(default_factory=Folders)

    # The fields of Choices. One that is left out comes from the set's properties file.
    stop_on_error: bool | None = None
    clear_completed: bool | None = None
    clear_failed: bool | None = None
    clear_logs: bool | None = None
    move_files: bool | None = None
    split: bool | None = None
    split_only: str | None = None
    verify_checksums: bool | None = None
    strict: bool | None = None
    inactive: bool | None = None

    def mapping_keys(self) -> dict[str, Any]:
        """A document is stored with the options that held when it came, so changing them replays nothing."""
        return {
            key: value for key, value in super().mapping_keys().items() if key in Source.__struct_fields__
        }

    def inboxes(self, path: Path) -> list[Path]:
        from nodes.sources.mets.space import find_sets

        return [inbox for found in find_sets(path, self.folders) for inbox in found.inboxes()] or [path]
