"""BagIt bags, which are verified before anything in them is read."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bagit
from xxhash import xxh3_64_hexdigest

from haywain.files import file_signature, safe_name
from haywain.run import Run
from nodes.sources.mets.space import printable_name

DECLARATION = "bagit.txt"

logging.getLogger("bagit").addHandler(logging.NullHandler())  # it logs each fault that it also raises


def bags_of(place: Path, files: Iterable[Path]) -> list[Path]:
    """The bags that these files of `place` make up, and any whose payload holds `place` itself."""
    signs = (file for file in files if file.name == DECLARATION or file.match("manifest-*.txt"))
    inner = {file.parent for file in signs if file.name == DECLARATION or (file.parent / "data").is_dir()}
    payloads = (folder for folder in (place, *place.parents) if folder.name == "data")
    return sorted(inner | {folder.parent for folder in payloads if (folder.parent / DECLARATION).is_file()})


def bag_fault(run: Run[Any], bag: Path) -> str | None:
    """A valid bag is hashed again only when a file of it has changed, or under --full."""
    paths = sorted(f"{folder}/{name}" for folder, _, names in os.walk(bag) for name in names)
    state = xxh3_64_hexdigest(
        ascii([(path, file_signature(path, with_ctime=True)) for path in paths]).encode()
    )
    note = f"mets.bag.{safe_name(ascii(str(bag)))}"
    if run.ledger.note(note) == state and not run.options.full:
        return None
    run.check_cancelled()
    try:
        _Bag(bag).validate()
    except bagit.BagValidationError as error:
        details = [str(detail) for detail in error.details]
        more = [f"and {len(details) - 5:,} more"] if len(details) > 5 else []
        fault = "; ".join(details[:5] + more) or error.message
    except (bagit.BagError, OSError, ValueError) as error:
        fault = str(error)
    else:
        fault = None
    if not run.pushed:
        run.ledger.save_notes({note: None if fault else state})
    return fault and printable_name(fault.replace(f"{bag}/", "").replace(str(bag), "the bag"))


class _Bag(bagit.Bag):
    entries: dict[str, dict[str, str]]

    def _load_manifests(self) -> None:
        """BagIt 1.0 writes % as %25, which the library does not decode."""
        super()._load_manifests()
        for name in [name for name in self.entries if "%25" in name and self.version_info >= (1,)]:
            if not Path(self.path, name).exists():
                self.entries[meant := name.replace("%25", "%")] = self.entries.pop(name)
                self.normalized_manifest_names[bagit.normalize_unicode(meant)] = meant

    def _validate_oxum(self) -> None:
        """Only after the manifests, whose faults name a file."""

    def _validate_contents(self, **options: Any) -> None:
        super()._validate_contents(**options)
        super()._validate_oxum()
