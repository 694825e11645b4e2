"""A sources.yaml and the folder around it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from haywain import plugins
from haywain.config.push import Senders
from haywain.config.reading import choose, convert, keys_of, read_yaml, section
from haywain.config.repository import Repository
from haywain.config.source import Source
from haywain.errors import ConfigError

_NAME = re.compile(r"\w([\w .-]{0,98}\w)?")
_RESERVED = {"repository", "index.html", "readme.md"}  # in output/


@dataclass
class Workspace:
    file: Path
    sources: dict[str, Source]
    repositories: dict[str, Repository]
    senders: Senders = field(default_factory=Senders)

    @property
    def output(self) -> Path:
        return self.file.parent / "output"

    def path(self, name: str) -> Path:
        """A path from the config. Those typed on Windows work too."""
        return self.file.parent / Path(name.replace("\\", "/")).expanduser()

    def select(self, names: Iterable[str]) -> list[Source]:
        """The named sources, or all if none is named."""
        chosen = [choose(name, self.sources, f"{self.file.name} has no source") for name in names]
        return [self.sources[name] for name in dict.fromkeys(chosen or self.sources)]


def load_workspace(file: Path | str = "sources.yaml") -> Workspace:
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
    sources: dict[str, Source] = {}
    taken = set(_RESERVED)
    for name, value in section(top.get("sources"), f"{file.name}, 'sources'").items():
        where = f"{file.name}, source '{name}'"
        if not _NAME.fullmatch(name) or name.lower() in taken:
            raise ConfigError(
                f"{where}: this cannot be a folder of its own in output/. "
                "Choose another name, of letters, digits, '-' and '_'."
            )
        taken.add(name.lower())
        source = sources[name] = _source(section(value, where), defaults, where)
        source.name = name
        chosen = (choose(loader, loaders, f"{where}, key 'load': unknown target") for loader in source.load)
        source.load = list(dict.fromkeys(chosen))
        if source.push:
            senders.networks(source.push.allow, f"{where}, key 'allow'")
    return Workspace(file, sources, repositories, senders)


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
