"""A sources.yaml and the folder around it."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from haywain import plugins
from haywain.config.push import Senders
from haywain.config.reading import (
    choose,
    convert,
    convert_what_is_right,
    keys_of,
    known_keys,
    read_yaml,
    section,
)
from haywain.config.repository import Repository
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

    @property
    def output(self) -> Path:
        return self.file.parent / "output"

    def path(self, name: str) -> Path:
        """Resolves a path from the config. Backslashes are accepted as separators."""
        return self.file.parent / Path(name.replace("\\", "/")).expanduser()

    def names(self, typed: Iterable[str]) -> list[str]:
        """The names as the config spells them, or all if none is given."""
        known = [*self.sources, *self.invalid]
        chosen = [choose(name, known, f"{self.file.name} has no source") for name in typed]
        return list(dict.fromkeys(chosen or known))

    def select(self, names: Iterable[str]) -> list[Source]:
        """The named sources, or all if none is named. Raises ConfigError if any of them is invalid."""
        if not (self.sources or self.invalid):
            self.faults.raise_any()  # they say why no name is known
        chosen = self.names(names)
        own = (fault for name in chosen if name in self.invalid for fault in self.invalid[name].faults)
        Faults([*self.faults, *own]).raise_any()
        return [self.sources[name] for name in chosen]


def load_workspace(file: Path | str = "sources.yaml", needed: Collection[str] = ()) -> Workspace:
    """Every source must be valid, or only the `needed` ones if any are named."""
    workspace = read_workspace(file)
    workspace.select(needed)
    return workspace


def read_workspace(file: Path | str) -> Workspace:
    """Raises ConfigError only for a file that cannot be read at all. Other faults are in the result."""
    file = Path(file).absolute()
    workspace, defaults = Workspace(file, {}, {}), {}
    faults, loaders = workspace.faults, {*plugins.names("exports"), *plugins.names("targets")}
    top = known_keys(read_yaml(file), file.name, ["defaults", "repositories", "push", "sources"], faults)
    with faults.collect():
        for name, value in section(top.get("repositories"), f"{file.name}, 'repositories'").items():
            loaders.add(name)
            with faults.collect():
                where = f"{file.name}, repository '{name}'"
                if repository := convert_what_is_right(value, Repository, where, faults):
                    repository.type = choose(
                        repository.type, plugins.names("targets"), f"{where}: unknown type"
                    )
                    workspace.repositories[name] = repository
    with faults.collect():
        defaults = _defaults(top.get("defaults"), f"{file.name}, 'defaults'", faults)
    with faults.collect():
        senders = workspace.senders = convert(top.get("push"), Senders, f"{file.name}, 'push'")
        senders.networks([*senders.groups, *senders.proxies], f"{file.name}, 'push'")
    taken = set(_RESERVED)
    with faults.collect():
        for name, value in section(top.get("sources"), f"{file.name}, 'sources'").items():
            _add_source(workspace, name, value, defaults, loaders, name.lower() in taken)
            taken.add(name.lower())
    return workspace


def _add_source(
    workspace: Workspace, name: str, value: Any, defaults: dict[str, Any], loaders: set[str], is_taken: bool
) -> None:
    where, faults, source = f"{workspace.file.name}, source '{name}'", Faults(), None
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
        workspace.invalid[name] = InvalidSource(faults, texts.get("type"), texts.get("schedule"), source)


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
    return convert_what_is_right(inherited | own | {"type": kind}, settings, where, faults, _STAND_INS)


def _type(given: dict[str, Any], defaults: dict[str, Any], where: str) -> str:
    types = plugins.names("pipelines")
    named = next((value for key, value in given.items() if key.lower() == "type"), defaults.get("type"))
    if not named:
        for misspelt in get_close_matches("type", [key for key in given if key.lower() != "type"], 1):
            raise ConfigError(f"{where}: unknown key '{misspelt}'. Did you mean 'type'?")
        raise ConfigError(f"{where}: add the key 'type', with one of: {', '.join(sorted(types))}.")
    return choose(str(named), types, f"{where}, key 'type': unknown type")
