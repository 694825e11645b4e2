"""The options of a batch: from sources.yaml, or else from the set's properties file, or else the defaults."""

from pathlib import Path
from typing import Any

import javaproperties
import msgspec

from haywain.config.reading import convert
from haywain.decoding import decode
from haywain.errors import ConfigError
from nodes.sources.mets.settings import MetsSource


class Choices(msgspec.Struct, kw_only=True):
    """Each has a name of its own in a properties file."""

    stop_on_error: bool = msgspec.field(default=False, name="stopOnError")
    clear_completed: bool = msgspec.field(default=False, name="deleteCompletedFiles")
    clear_failed: bool = msgspec.field(default=False, name="deleteFailedFiles")
    clear_logs: bool = msgspec.field(default=False, name="deleteLogFile")
    move_files: bool = msgspec.field(default=True, name="movePCOsToCompleted")
    split: bool = msgspec.field(default=True, name="splitMETS")
    split_only: str = msgspec.field(default="", name="splitMETSFileName")
    verify_checksums: bool = msgspec.field(default=True, name="validatePCOchecksums")
    strict: bool = msgspec.field(default=False, name="strictUpdateCheck")
    inactive: bool = msgspec.field(default=False, name="setObjectInactve")  # so spelt


_KEYS = {key.lower(): key for key in Choices.__struct_encode_fields__}
_KEYS["setobjectinactive"] = "setObjectInactve"


def choices_of(source: MetsSource, properties: Path | None = None) -> Choices:
    given = {key: value for key in Choices.__struct_fields__ if (value := getattr(source, key)) is not None}
    saved = convert(_read(properties), Choices, str(properties)) if properties else Choices()
    return msgspec.structs.replace(saved, **given)


def _read(path: Path) -> dict[str, Any]:
    """Our keys of a Java properties file. Others, such as mail passwords, are not looked at."""
    try:
        properties = javaproperties.loads(decode(path.read_bytes()))
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}.") from None
    except javaproperties.InvalidUEscapeError:
        raise ConfigError(f"{path} has a \\u that is no Unicode escape; double its backslash.") from None
    ours = {_KEYS[key.lower()]: value for key, value in properties.items() if key.lower() in _KEYS}
    return {key: value.strip(" \t\"'") for key, value in ours.items() if value.strip()}
