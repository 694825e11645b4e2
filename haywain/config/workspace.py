"""A sources.yaml and the folder around it."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from haywain import plugins
from haywain.config.push import Senders
from haywain.config.reading import choose, convert, keys_of, read_yaml, section
from haywain.config.repository import Repository
from haywain.config.source import Source
from haywain.errors import ConfigError

_NAME = re.compile(r"\w([\w .-]{0,98}\w)?")
_RESERVED = {"repository", "index.html", "readme.md"}  # in output/


class InvalidSource(NamedTuple):
    """An entry of `sources:` that does not load, with two of its keys as they are written."""

    fault: str
    type: str | None
    schedule: str | None


@dataclass
class Workspace:
    file: Path
    sources: dict[str, Source]
    repositories: dict[str, Repository]
    senders: Senders = field(default_factory=Senders)
    invalid: dict[str, InvalidSource] = field(default_factory=dict)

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
        chosen = self.names(names)
        if faults := [self.invalid[name].fault for name in chosen if name in self.invalid]:
            raise ConfigError("\n".join(faults))
        return [self.sources[name] for name in chosen]


def load_workspace(file: Path | str = "sources.yaml", needed: Collection[str] = ()) -> Workspace:
    """Every source must be valid, or only the `needed` ones if any are named."""
    workspace = read_workspace(file)
    workspace.select(needed)
    return workspace


def read_workspace(file: Path | str) -> Workspace:
    """Raises ConfigError only for a fault outside the entries of `sources:`."""
    file = Path(file).absolute()
    top = section(read_yaml(file), file.name, ["defaults", "repositories", "push", "sources"])
    repositories = {
        name: _repository(value, f"{file.name}, repository '{name}'")
        for name, value in section(top.get("repositories"), f"{file.name}, 'repositories'").items()
    }
    defaults = _defaults(top.get("defaults"), f"{file.name}, 'defaults'")
    senders = convert(top.get("push"), Senders, f"{file.name}, 'push'")
    senders.networks([*senders.groups, *senders.proxies], f"{file.name}, 'push'")
    loaders = {*plugins.names("exports"), *plugins.names("targets"), *repositories}
    workspace, taken = Workspace(file, {}, repositories, senders), set(_RESERVED)
    for name, value in section(top.get("sources"), f"{file.name}, 'sources'").items():
        where = f"{file.name}, source '{name}'"
        try:
            if not _NAME.fullmatch(name) or name.lower() in taken:
                raise ConfigError(
                    f"{where}: this cannot be a folder of its own in output/. "
                    "Choose another name, of letters, digits, '-' and '_'."
                )
            taken.add(name.lower())
            source = _source(section(value, where), defaults, where)
            load = (choose(one, loaders, f"{where}, key 'load': unknown target") for one in source.load)
            source.name, source.load = name, list(dict.fromkeys(load))
            if source.push:
                senders.networks(source.push.allow, f"{where}, key 'allow'")
            workspace.sources[name] = source
        except ConfigError as error:
            keys = defaults | (value if isinstance(value, dict) else {})
            texts = {str(key).lower(): text if isinstance(text, str) else None for key, text in keys.items()}
            workspace.invalid[name] = InvalidSource(str(error), texts.get("type"), texts.get("schedule"))
    return workspace


def _repository(value: Any, where: str) -> Repository:
    repository = convert(value, Repository, where)
    repository.type = choose(repository.type, plugins.names("targets"), f"{where}: unknown type")
    return repository


def _defaults(value: Any, where: str) -> dict[str, Any]:
    keys = set(keys_of(Source))
    if not section(value, where).keys() <= keys:  # only then is it worth importing every pipeline
        for name in plugins.names("pipelines"):
            keys.update(keys_of(plugins.load("pipelines", name).settings))
    return section(value, where, keys)


def _source(given: dict[str, Any], defaults: dict[str, Any], where: str) -> Source:
    types = plugins.names("pipelines")
    named = next((value for key, value in given.items() if key.lower() == "type"), defaults.get("type"))
    if not named:
        for misspelt in get_close_matches("type", given, 1):
            raise ConfigError(f"{where}: unknown key '{misspelt}'. Did you mean 'type'?")
        raise ConfigError(f"{where}: add the key 'type', with one of: {', '.join(sorted(types))}.")
    kind = choose(str(named), types, f"{where}, key 'type': unknown type")
    settings: type[Source] = plugins.load("pipelines", kind).settings
    keys = keys_of(settings)
    inherited = {key: value for key, value in defaults.items() if key in keys}
    source = convert(inherited | section(given, where, keys) | {"type": kind}, settings, where)
    for key in plugins.names("checks"):
        try:
            if value := getattr(source, key, None):
                plugins.load("checks", key)(value)
        except ConfigError as error:
            raise ConfigError(f"{where}, key '{key}': {error}") from None
    return source
