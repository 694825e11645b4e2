"""A sources.yaml and the folder around it."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from haywain import plugins
from haywain.config.defaults import inherit
from haywain.config.includes import ConfigFile, read_files, signatures, vanished_sources
from haywain.config.publish import Publisher
from haywain.config.push import Senders
from haywain.config.reading import (
    choose,
    convert,
    convert_what_is_right,
    keys_of,
    known_keys,
    resolve,
    section,
)
from haywain.config.repository import Repository
from haywain.config.selection import choose_sources
from haywain.config.source import Source
from haywain.errors import ConfigError, Faults

_NAME = re.compile(r"\w([\w .-]{0,98}\w)?")
_STAND_INS = {"url": ["https://example.org/"], "path": "."}
_RESERVED = {"repository", "index.html", "readme.md"}  # in output/


class InvalidSource(NamedTuple):
    """An entry of `sources:` that does not load, with two of its keys as they are written."""

    faults: list[str]
    type: str | None
    schedule: str | None
    remainder: Source | None  # its keys that are right, for further checks


@dataclass
class Workspace:
    file: Path
    sources: dict[str, Source]
    repositories: dict[str, Repository]
    senders: Senders = field(default_factory=Senders)
    invalid: dict[str, InvalidSource] = field(default_factory=dict)
    faults: Faults = field(default_factory=Faults)  # outside the entries of `sources:`
    defined_in: dict[str, ConfigFile] = field(default_factory=dict)  # by source
    publisher: Publisher | None = None  # the top-level `publish:`
    main: ConfigFile | None = None

    @property
    def output(self) -> Path:
        return self.file.parent / "output"

    def is_edited(self) -> bool:
        """Whether a file of the config has changed since this was read."""
        return bool(self.main and signatures(self.main) != self.main.signatures)

    def current(self) -> "Workspace":
        """The config as it is on disk. Raises ConfigError for a fault outside the entries of `sources:`."""
        now = read_workspace(self.file) if self.is_edited() else self
        now.faults.raise_any()
        return now

    def settings_of(self, name: str) -> Any:
        """All that a run of this source takes from the config. None if there is no such valid source."""
        if not (source := self.sources.get(name)):
            return None
        identifier = self.publisher.identifier if self.publisher and source.publish else None
        return source.unlabelled(), [self.repositories.get(one) for one in source.load], identifier

    def path(self, name: str) -> Path:
        """Paths in included files are relative to the main file too, so an entry can move between files."""
        return resolve(self.file.parent, name)

    def where(self, source: str, *keys: str) -> str:
        """The file, line, source and key, to start a message with."""
        file = self.defined_in.get(source)
        place = f", source '{source}'" + "".join(f", key '{key}'" for key in keys)
        return file.locate(file.name + place) if file else self.file.name + place

    def names(self, typed: Iterable[str]) -> list[str]:
        """The sources that these names, globs and tags choose, or all if none is given."""
        tags_of = {name: source.tags for name, source in self.sources.items()} | dict.fromkeys(self.invalid)
        return choose_sources(typed, tags_of, self.file.name)

    def select(self, names: Iterable[str]) -> list[Source]:
        """The chosen sources, or all if none is named. Raises ConfigError if any of them is invalid."""
        try:
            chosen = self.names(names)
        except ConfigError:
            self.faults.raise_any()  # they may say why the name is not known
            raise
        own = (fault for name in chosen if name in self.invalid for fault in self.invalid[name].faults)
        Faults([*self.faults, *own]).raise_any()
        return [self.sources[name] for name in chosen]

    def select_one(self, name: str) -> Source:
        """For a command that works on a single source. A glob will do where it matches just one."""
        chosen, *others = self.select([name])
        if others:
            raise ConfigError(
                f"'{name}' matches {len(others) + 1} sources, and this takes one; name it in full."
            )
        return chosen


def load_workspace(file: Path | str = "sources.yaml", needed: Collection[str] = ()) -> Workspace:
    """Every source must be valid, or only the `needed` ones if any are named."""
    workspace = read_workspace(file)
    workspace.select(needed)
    return workspace


def is_outdated(workspace: Workspace, source: Source) -> bool:
    """Whether the config on disk no longer says of this source what it said when it was read."""
    try:
        now = workspace.current()
    except ConfigError:
        return True
    return now is not workspace and now.settings_of(source.name) != workspace.settings_of(source.name)


def read_workspace(file: Path | str, drafts: Mapping[Path, Path] = {}, renamed: str = "") -> Workspace:
    """Raises ConfigError only for a main file that cannot be read at all. Other faults are in the result.

    `renamed` is the old name of a source that is being renamed, which the config may already lack.
    """
    workspace = Workspace(Path(file).absolute(), {}, {})
    faults, loaders = workspace.faults, {*plugins.names("exports"), *plugins.target_names()}
    files = read_files(workspace.file, faults, drafts)
    main, is_whole = files[0], not faults
    workspace.main = main
    for name, (home, value) in _entries(files, "repositories", "repository", faults).items():
        loaders.add(name)
        with home.locating(faults) as own:
            where = f"{home.name}, repository '{name}'"
            if repository := convert_what_is_right(value, Repository, where, own):
                repository.type = choose(repository.type, plugins.target_names(), f"{where}: unknown type")
                workspace.repositories[name] = repository
    defaults: dict[str, dict[str, Any]] = {one.name: {} for one in files}
    for one in files:
        with one.locating(faults) as own:
            given = _defaults(one.sections.get("defaults"), f"{one.name}, 'defaults'", own)
            defaults[one.name] = inherit(defaults[main.name], given, f"{one.name}, 'defaults'", own)
    with main.locating(faults):
        senders = workspace.senders = convert(main.sections.get("push"), Senders, f"{main.name}, 'push'")
        senders.networks([*senders.groups, *senders.proxies], f"{main.name}, 'push'")
    with main.locating(faults):
        if (publish := main.sections.get("publish")) is not None:
            workspace.publisher = convert(publish, Publisher, f"{main.name}, 'publish'")
    taken = set(_RESERVED)
    for name, (home, value) in _entries(files, "sources", "source", faults).items():
        workspace.defined_in[name] = home
        _add_source(workspace, name, value, defaults[home.name], loaders, name.lower() in taken)
        taken.add(name.lower())
    if is_whole and not drafts:
        faults += vanished_sources(files, workspace.output, {*workspace.defined_in, renamed})
    faults += (
        f"{one.name}: 'defaults' reach only this file's sources, and it has none; move them to {main.name}."
        for one in files[1:]
        if one.sections.get("defaults") and "sources" not in one.sections
    )
    return workspace


def _entries(
    files: list[ConfigFile], key: str, noun: str, faults: Faults
) -> dict[str, tuple[ConfigFile, Any]]:
    """One section of all the files: by name, each entry with its file."""
    entries: dict[str, tuple[ConfigFile, Any]] = {}
    for file in files:
        with file.locating(faults) as own:
            for name, value in section(file.sections.get(key), f"{file.name}, '{key}'").items():
                if (first := entries.setdefault(name, (file, value))[0]) is not file:
                    there = first.locate(f"{first.name}, {noun} '{name}'").rpartition(f", {noun} '")[0]
                    own.append(f"{file.name}, {noun} '{name}': it is also defined in {there}; keep one.")
    return entries


def _add_source(
    workspace: Workspace, name: str, value: Any, defaults: dict[str, Any], loaders: set[str], is_taken: bool
) -> None:
    home = workspace.defined_in[name]
    where, faults, source = f"{home.name}, source '{name}'", Faults(), None
    if is_taken or not _NAME.fullmatch(name):
        faults.append(
            f"{where}: this cannot be a folder of its own in output/. "
            "Choose another name, of letters, digits, '-' and '_'."
        )
    with faults.collect():
        source = _source(section(value, where), defaults, where, faults)
    if source:
        source.name, named, source.load = name, source.load, []
        for one in named:
            with faults.collect():
                if (one := choose(one, loaders, f"{where}, key 'load': unknown target")) not in source.load:
                    source.load.append(one)
        for other in (one.name for one in workspace.sources.values() if one.owner == source.owner):
            fault = f"its objects and those of '{other}' would both bear the name '{source.owner}'"
            faults.append(f"{where}: {fault}; give the newer source another `original_name`.")
        for entry in source.push.allow if source.push else ():
            with faults.collect():
                workspace.senders.networks([entry], f"{where}, key 'allow'")
        for key in sorted(plugins.names("checks")):
            try:
                if setting := getattr(source, key, None):
                    plugins.load("checks", key)(setting)
            except ConfigError as error:
                faults += [f"{where}, key '{key}': {line}" for line in str(error).splitlines()]
    if source and not faults:
        workspace.sources[name] = source
    else:
        keys = defaults | (value if isinstance(value, dict) else {})
        texts = {str(key).lower(): text if isinstance(text, str) else None for key, text in keys.items()}
        located = list(map(home.locate, faults))
        workspace.invalid[name] = InvalidSource(located, texts.get("type"), texts.get("schedule"), source)


def _defaults(value: Any, where: str, faults: Faults) -> dict[str, Any]:
    keys = set(keys_of(Source))
    if not section(value, where).keys() <= keys:  # only then is it worth importing every pipeline
        for pipeline in plugins.working("pipelines").values():
            keys.update(keys_of(pipeline.settings))
    return known_keys(value, where, keys, faults)


def _source(given: dict[str, Any], defaults: dict[str, Any], where: str, faults: Faults) -> Source | None:
    kind, settings = "", Source
    with faults.collect():
        named = _type(given, defaults, where)
        kind, settings = named, plugins.load("pipelines", named).settings
    keys = keys_of(settings)
    # Without its type, only the keys of every source can be judged.
    own = known_keys(given, where, keys, faults if kind else Faults())
    inherited = {key: value for key, value in defaults.items() if key in keys}
    combined = inherit(inherited, own, where, faults) | {"type": kind}
    return convert_what_is_right(combined, settings, where, faults, _STAND_INS)


def _type(given: dict[str, Any], defaults: dict[str, Any], where: str) -> str:
    types = plugins.names("pipelines")
    named = next((value for key, value in given.items() if key.lower() == "type"), defaults.get("type"))
    if not named:
        for misspelt in get_close_matches("type", [key for key in given if key.lower() != "type"], 1):
            raise ConfigError(f"{where}: unknown key '{misspelt}'. Did you mean 'type'?")
        raise ConfigError(f"{where}: add the key 'type', with one of: {', '.join(sorted(types))}.")
    return choose(str(named), types, f"{where}, key 'type': unknown type")
