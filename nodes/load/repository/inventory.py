"""The inventories of an OCFL object: reading them, and finding and mending their damage."""

from collections.abc import Iterator
from hashlib import sha512
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from haywain.errors import RecordError

INVENTORY, SIDECAR = "inventory.json", "inventory.json.sha512"
DECLARATION, DECLARATION_TEXT = "0=ocfl_object_1.1", b"ocfl_object_1.1\n"

Inventory = dict[str, Any]


class Fault(NamedTuple):
    text: str
    remedy: dict[Path, bytes]  # the files to write; none where nothing in the object has their content


def version_number(name: str) -> int:
    return int(name[1:])


def head_folder(folder: Path) -> Path:
    return folder / f"v{max((version_number(path.name) for path in _version_folders(folder)), default=1)}"


def read_inventory(folder: Path) -> Inventory:
    """From the newest version, since the object's own copy is written after it."""
    head = head_folder(folder)
    if (inventory := _verified(head)) is None:
        raise damaged(folder, "its inventory is missing or does not match its checksum")
    own = _verified(folder) if bytes_of(folder / SIDECAR) != bytes_of(head / SIDECAR) else None
    if own and not (folder / own["head"]).exists():
        raise damaged(folder, f"its version {own['head']} is missing")
    return inventory


def files_of(inventory: Inventory, version: str) -> dict[str, str]:
    """The digest of each logical path."""
    return {
        path: digest for digest, paths in inventory["versions"][version]["state"].items() for path in paths
    }


def inventory_files(inventory: Inventory) -> dict[str, bytes]:
    data = orjson.dumps(inventory, option=orjson.OPT_INDENT_2)
    return {INVENTORY: data, SIDECAR: f"{sha512(data).hexdigest()} {INVENTORY}\n".encode()}


def bytes_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def damaged(folder: Path, fault: str) -> RecordError:
    remedy = "run `haywain verify --repair`, or restore it from a backup"
    return RecordError("DAMAGED_OBJECT", f"{folder} cannot be read ({fault}); {remedy}.")


def structure_faults(folder: Path) -> Iterator[Fault]:
    """Of all but the content files. An inventory holds all earlier ones, so a later one can mend them."""
    if not folder.exists():
        return
    if not any(bytes_of(path) == f"{path.name[2:]}\n".encode() for path in folder.glob("0=ocfl_object_*")):
        yield Fault(f"{DECLARATION} is missing or damaged", {folder / DECLARATION: DECLARATION_TEXT})
    sound = {place: _verified(place) for place in (folder, *_version_folders(folder))}
    newest = max(filter(None, sound.values()), key=lambda one: version_number(one["head"]), default=None)
    sound |= (
        {folder / name: None for name in newest["versions"] if folder / name not in sound} if newest else {}
    )
    head = max((place.name for place in sound if place != folder), key=version_number, default="v1")
    for place, inventory in sound.items():
        version, name = (head, INVENTORY) if place == folder else (place.name, f"{place.name}/{INVENTORY}")
        if inventory is None or inventory["head"] != version:
            files = _rebuilt(folder, newest, version) if newest and version in newest["versions"] else {}
            fault = "is out of date" if inventory else "is missing or does not match its checksum"
            yield Fault(f"{name} {fault}", {place / file: content for file, content in files.items()})
    if newest and newest["head"] == head:
        listed = {path for paths in newest["manifest"].values() for path in paths}
        for path in sorted(folder.glob("v*/*/**/*")):
            if (name := path.relative_to(folder).as_posix()) not in listed and path.is_file():
                yield Fault(f"{name} is in no inventory", {})


def _rebuilt(folder: Path, newest: Inventory, version: str) -> dict[str, bytes]:
    if version == newest["head"]:  # the two copies must be equal to the byte
        twin = next(place for place in (folder / version, folder) if _verified(place) == newest)
        return {name: (twin / name).read_bytes() for name in (INVENTORY, SIDECAR)}

    def until_then(paths: dict[str, list[str]]) -> dict[str, list[str]]:
        kept = (
            (key, [path for path in listed if path.partition("/")[0] in versions])
            for key, listed in paths.items()
        )
        return {key: listed for key, listed in kept if listed}

    last = version_number(version)
    versions = {name: one for name, one in newest["versions"].items() if version_number(name) <= last}
    earlier = newest | {"head": version, "versions": versions, "manifest": until_then(newest["manifest"])}
    if "fixity" in newest:
        earlier["fixity"] = {algorithm: until_then(paths) for algorithm, paths in newest["fixity"].items()}
    return inventory_files(earlier)


def _version_folders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("v[0-9]*") if path.name[1:].isdecimal())


def _verified(place: Path) -> Inventory | None:
    data, sidecar = bytes_of(place / INVENTORY), bytes_of(place / SIDECAR)
    if data is None or sidecar is None or not sidecar.lower().startswith(sha512(data).hexdigest().encode()):
        return None
    inventory: Inventory = orjson.loads(data)
    return inventory
