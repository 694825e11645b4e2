"""Finds what is wrong with a workspace, without asking any server."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from croniter import CroniterError, croniter

from haywain.app.push.body import BodyValidator
from haywain.config.source import Source
from haywain.config.targets import all_targets_of, record_targets_of
from haywain.config.workspace import Workspace, read_workspace
from haywain.errors import ConfigError, Faults
from haywain.http.addresses import host_of
from haywain.transforms import load_transforms
from nodes.load.index.index import check_layout

_PRESETS = ("hourly", "daily", "weekly", "monthly", "quarterly", "yearly", "once")


class SourceCheck(msgspec.Struct):
    """Where the entry does not load, `hosts` and `loads_into_repository` are unknown."""

    name: str
    type: str | None
    schedule: str | None
    hosts: list[str] | None = None
    loads_into_repository: bool | None = None
    faults: list[str] = []
    unset_variables: list[str] = []


class ConfigCheck(msgspec.Struct):
    ok: bool
    faults: list[str]  # outside the sources' entries
    sources: list[SourceCheck]


def check_config(file: Path, names: Iterable[str]) -> ConfigCheck:
    try:
        workspace = read_workspace(file)
    except ConfigError as error:
        return ConfigCheck(False, [str(error)], [])
    faults, sources = Faults(workspace.faults), []
    with faults.collect():
        sources = [_check_source(workspace, name) for name in workspace.names(names)]
    for source in sources:
        if problem := _schedule_problem(source.schedule or ""):
            source.faults.append(f"{workspace.where(source.name, 'schedule')}: {problem}")
    return ConfigCheck(not (faults or any(source.faults for source in sources)), faults, sources)


def _check_source(workspace: Workspace, name: str) -> SourceCheck:
    if invalid := workspace.invalid.get(name):
        further = _faults(workspace, invalid.remainder) if invalid.remainder else ()
        return SourceCheck(name, invalid.type, invalid.schedule, faults=[*invalid.faults, *further])
    source = workspace.sources[name]
    found = SourceCheck(name, source.type, source.schedule, sorted(set(map(host_of, source.addresses()))))
    found.faults, found.unset_variables = (
        list(_faults(workspace, source)),
        _unset_variables(workspace, source),
    )
    with suppress(ConfigError):  # it is among the faults
        found.loads_into_repository = bool(all_targets_of(workspace, source))
    return found


def _faults(workspace: Workspace, source: Source) -> Iterator[str]:
    for check in (load_transforms, _check_targets, *([BodyValidator] if source.push and source.type else [])):
        try:
            check(workspace, source)
        except ConfigError as error:
            yield from str(error).splitlines()
    for key, name in (("path", source.path), ("ca_bundle", source.ca_bundle)):
        if name and not os.access(path := workspace.path(name), os.R_OK):
            where = workspace.where(source.name, key)
            yield f"{where}: {path} does not exist or cannot be read; correct the path."


def _schedule_problem(schedule: str) -> str | None:
    """Only Airflow reads a schedule, so a wrong one stops no run. Airflow parses it with croniter too."""
    if (text := schedule.strip().lower()).removeprefix("@") in _PRESETS or not text:
        return None
    if len(text.split()) != 5 or not croniter.is_valid(text):
        remedy = f"Give five cron fields, such as '30 2 * * *', or one of {', '.join(_PRESETS)}."
        return f"'{schedule}' is no schedule. {remedy}"
    try:
        croniter(text).get_next()
    except CroniterError:
        return f"'{schedule}' names a day that never comes; correct its day or its month."
    return None


def _check_targets(workspace: Workspace, source: Source) -> None:
    for name, repository in record_targets_of(workspace, source).items():
        check_layout(name, repository)


def _unset_variables(workspace: Workspace, source: Source) -> list[str]:
    """These are not faults, since the config may be checked on a machine that lacks the secrets."""
    names = [
        source.password_env,
        *source.headers_env.values(),
        *source.query_env.values(),
        source.push.token_env if source.push else None,
    ]
    for name in source.load:
        if repository := workspace.repositories.get(name):
            names += [
                repository.password_env,
                repository.handles.password_env if repository.handles else None,
            ]
    return [name for name in dict.fromkeys(names) if name and not os.environ.get(name)]
