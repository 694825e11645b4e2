"""Which sources the provider shows, by the config as it is at each request."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from shlex import quote as shell_quote
from typing import Any, NamedTuple
from urllib.parse import quote

from haywain.app.inspection.stored import ledger_in
from haywain.app.publish.ledgers import check_ledgers
from haywain.app.push.log import log
from haywain.config.includes import read_files, signatures
from haywain.config.publish import Publisher
from haywain.config.source import Source
from haywain.config.workspace import Workspace, read_workspace
from haywain.errors import ConfigError, Faults
from haywain.files import file_signature
from haywain.ledger.ledger import FILE_NAME
from haywain.ledger.offers import Offering, Offers, open_offers
from haywain.switch import SWITCH_FILE, Switch, read_switch
from haywain.transforms import transforms_edition
from nodes.load.offers import settings_digest


class Opened(NamedTuple):
    offers: Offers
    source: Source | None  # None unless it is shown
    since: int


@dataclass
class Collection:
    """One source that is published, or has been."""

    offers: Offers
    owner: str
    source: Source | None  # if None, all its records are shown as deleted
    since: int  # no datestamp is earlier
    sets: dict[str, str]  # the name of each, by setSpec

    @cached_property
    def set_elements(self) -> str:
        return "".join(f"<setSpec>{spec}</setSpec>" for spec in self.sets)


class Catalog:
    def __init__(self, config: Path) -> None:
        self._config, self._lock = config.absolute(), threading.Lock()
        self._main = read_files(self._config, Faults(), {})[0]
        self._signature: list[Any] | None = None
        self._switches: dict[Path, Switch] = {}  # also for where they cannot be written

    def read(self) -> tuple[Publisher, list[Collection]]:
        """Raises while the config or a ledger has a fault, since it would have to guess what to show."""
        with self._lock:
            ledgers = sorted((self._config.parent / "output").glob(f"*/{FILE_NAME}"))
            signature = [*signatures(self._main), *((path, path.stat().st_ino) for path in ledgers)]
            for folder in (folder for folder, switch in self._switches.items() if switch.is_hidden):
                signature += [file_signature(folder / name) for name in (FILE_NAME, SWITCH_FILE)]
            if signature != self._signature:
                self._main = read_files(self._config, Faults(), {})[0]
                self._load(read_workspace(self._config), ledgers)
                self._signature = signature
            workspace, publisher, opened = self._workspace, self._publisher, self._opened
        collections = list(_collections(opened))
        served = {one.source.owner: one.offers for one in collections if one.source}  # after an edit to it
        check_ledgers(workspace, served | {one.owner: one.offers for one in collections})
        return publisher, collections

    def _load(self, workspace: Workspace, ledgers: list[Path]) -> None:
        workspace.faults.raise_any()
        if not workspace.publisher:
            example = "publish: {name: Our hub, identifier: example.org, admin_email: metadata@example.org}"
            raise ConfigError(f"{workspace.file.name} does not describe the provider; add `{example}`.")
        published = {name: source for name, source in workspace.sources.items() if source.publish}
        # `haywain rename` edits the config, which gains `original_name`, and then moves the folder.
        moving = {source.owner: source for source in published.values() if source.original_name}
        opened = []
        for path in sorted(ledgers, key=lambda path: path.parent.name not in published):
            source = published.get(name := path.parent.name)
            offers = open_offers(path)
            if (offering := offers.offering()) and name in workspace.invalid:
                Faults(workspace.invalid[name].faults).raise_any()
            if offering and name not in workspace.sources:
                source = moving.get(offering.owner)
            if source or offering:
                switch = self._switch(workspace, path.parent, source, offering)
                opened.append(Opened(offers, None if switch.is_hidden else source, switch.since))
        self._workspace, self._publisher, self._opened = workspace, workspace.publisher, opened
        shown = {one.source.name for one in opened if one.source and _is_open(one.offers.offering())}
        for name in [name for name in published if name not in shown]:
            log.warning(
                "%s: Its records are published once `haywain run %s` has run.", name, shell_quote(name)
            )
        for fault in (fault for invalid in workspace.invalid.values() for fault in invalid.faults):
            log.warning("%s", fault)

    def _switch(
        self, workspace: Workspace, folder: Path, source: Source | None, offering: Offering | None
    ) -> Switch:
        """The one thing that the provider writes. Without it, records that come back would keep their old
        datestamps, and a harvester that has deleted them would not ask for them again."""
        switch = max(self._switches.get(folder, Switch()), read_switch(folder), key=lambda one: one.since)
        if switch.is_hidden:
            is_due = source and offering and offering.made_with == _settings(workspace, folder, source)
        else:
            is_due = not source and _is_open(offering)
        if is_due:
            switch = switch.flipped()
            with suppress(OSError):
                switch.save(folder)
        self._switches[folder] = switch
        return switch


def _settings(workspace: Workspace, folder: Path, source: Source) -> str:
    with ledger_in(folder) as ledger:
        return settings_digest(source, transforms_edition(workspace, source).name_if_current(ledger))


def _is_open(offering: Offering | None) -> bool:
    return bool(offering and offering.is_open)


def _collections(opened: list[Opened]) -> Iterator[Collection]:
    """Published sources come first, so that a copy of one's folder does not pass for its deletion."""
    owners = set()
    for offers, source, since in opened:
        if (offering := offers.offering()) and offering.owner not in owners:
            owners.add(offering.owner)
            # A harvester may go on asking for the set under a name that the source had before. Even if
            # another source now has that name, it must hear of changes to the records that it was given.
            names = [*([source.name] if source else []), *reversed(offering.names)]
            sets = {_set_spec(name): name for name in names}
            yield Collection(offers, offering.owner, source, max(since, offering.since), sets)


def _set_spec(name: str) -> str:
    """A setSpec takes no space, and no letter outside ASCII."""
    return quote(name).replace("%", "~")
