"""The keys of a METS source."""

from itertools import permutations
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

import javaproperties
import msgspec

from haywain.config.connection import check_url
from haywain.config.reading import convert
from haywain.config.source import Source
from haywain.decoding import decode
from haywain.errors import ConfigError
from haywain.record import Record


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
    file_groups: list[str] = []  # globs for the USE of the files to take; by default, all
    copy_urls: bool = False
    file_hosts: list[
        str
    ] = []  # URLs of hosts that files may be copied from, even if private or named by a push

    # Batch options, each with its name in a set's properties file and its default.
    stop_on_error: Annotated[bool | None, "stopOnError", False] = None
    clear_completed: Annotated[bool | None, "deleteCompletedFiles", False] = None
    clear_failed: Annotated[bool | None, "deleteFailedFiles", False] = None
    clear_logs: Annotated[bool | None, "deleteLogFile", False] = None
    move_files: Annotated[bool | None, "movePCOsToCompleted", True] = None
    split: Annotated[bool | None, "splitMETS", True] = None
    split_only: Annotated[str | None, "splitMETSFileName", ""] = None
    verify_checksums: Annotated[bool | None, "validatePCOchecksums", True] = None
    strict: Annotated[bool | None, "strictUpdateCheck", False] = None
    inactive: Annotated[bool | None, "setObjectInactve", False] = None  # so spelt

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.encoding and self.path:
            raise ValueError("'encoding' is for 'url'; in a batch set, each XML file must declare its own")
        for url in self.file_hosts:
            check_url("file_hosts", url)

    def addresses(self) -> list[str]:
        return [*self.url, *self.file_hosts]

    def with_options(self, properties: Path | None = None) -> "MetsSource":
        """A batch option that sources.yaml leaves out comes from the properties file, or is the default."""
        saved = convert(_read_properties(properties) if properties else {}, _Properties, str(properties))
        lacking = {key: getattr(saved, key) for key in _OPTIONS if getattr(self, key) is None}
        return msgspec.structs.replace(self, **lacking)

    def mapping_keys(self) -> dict[str, Any]:
        """A document is stored with the options that held when it came, so changing them replays nothing."""
        return {key: one for key, one in super().mapping_keys().items() if key in Source.__struct_fields__}

    def inboxes(self, path: Path) -> list[Path]:
        from nodes.sources.mets.space import find_sets

        return [inbox for found in find_sets(path, self) for inbox in found.inboxes()] or [path]

    def also_watched(self, path: Path) -> list[Path]:
        from nodes.sources.mets.space import find_sets

        return [folder for found in find_sets(path, self) for folder in found.holding_folders()]

    def page_order(self, record: Record, updates: list[Record]) -> dict[str, int | None]:
        from nodes.sources.mets.contents import pages_by_id
        from nodes.sources.mets.merge import merged_records

        records = [one for one in (record, *updates) if "METS" in one.documents]  # a transform may drop it
        return pages_by_id(merged_records(records)) if len(records) > len(updates) else {}


_OPTIONS = {
    key: one.__metadata__ for key, one in MetsSource.__annotations__.items() if hasattr(one, "__metadata__")
}
_Properties = msgspec.defstruct(
    "Properties",
    [(key, type(value), msgspec.field(default=value, name=name)) for key, (name, value) in _OPTIONS.items()],
)
_NAMES = {name.lower(): name for name, _ in _OPTIONS.values()} | {"setobjectinactive": "setObjectInactve"}


def _read_properties(path: Path) -> dict[str, Any]:
    """Only our keys. Others, such as mail passwords, are not looked at."""
    try:
        properties = javaproperties.loads(decode(path.read_bytes()))
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}.") from None
    except javaproperties.InvalidUEscapeError:
        raise ConfigError(f"{path} has a \\u that is no Unicode escape; double its backslash.") from None
    ours = {_NAMES[key.lower()]: value for key, value in properties.items() if key.lower() in _NAMES}
    return {key: value.strip(" \t\"'") for key, value in ours.items() if value.strip()}
