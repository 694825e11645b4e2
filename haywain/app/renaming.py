"""Gives a source another name. Its objects go on bearing the first, which sources.yaml then records."""

import shutil
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import yaml
from msgspec.structs import replace

from haywain.app.inspection.stored import has_ledger, ledger_in
from haywain.app.onboarding.editing import appended, check_free, edit_config
from haywain.config.source import Source
from haywain.config.workspace import Workspace, read_workspace
from haywain.errors import ConfigError
from haywain.ledger.queue import Queue
from haywain.runner import alone_in
from haywain.transforms import functions_in
from nodes.filters.checks import applying_to


def rename_source(config: Path, old: str, new: str) -> None:
    """It also finishes a rename that was begun by hand, or cut off."""
    workspace = read_workspace(config, renamed=old)
    workspace.select(())
    is_edited = old not in workspace.sources and new in workspace.sources
    source = workspace.select_one(new if is_edited else old)
    old = old if is_edited else source.name
    check_free(new, [name for name in workspace.sources if name != source.name])
    before, after = workspace.output / old, workspace.output / new
    _check_transforms(workspace, source, old, new)
    if applying_to(source.rules, old) != applying_to(source.rules, new):
        raise ConfigError(
            f"A `where` in its rules names only one of '{old}' and '{new}'; add the other first."
        )
    is_moved = not before.exists()
    if is_edited and is_moved and not has_ledger(after):
        raise ConfigError(f"There is no source '{old}', in {config.name} or in output/.")
    if not is_moved and after.exists() and not after.samefile(before) and _has_records(after):
        raise ConfigError(f"Both {before} and {after} hold records; move one of them away.")
    original = source.original_name or _name_in_objects(after if is_moved else before) or old

    renamed = replace(source, name=new, original_name=original)
    wanted = {name: one for name, one in workspace.sources.items() if one is not source} | {new: renamed}
    remedy = f"Rename the source yourself, add `original_name: {original}` to it, and run this again."
    with nullcontext() if is_moved else alone_in(before):
        if renamed != source:
            edit_config(
                config,
                lambda text: _renamed(text, source, renamed),
                lambda found: found == wanted,
                remedy,
                workspace.defined_in[source.name].path,
            )
        if not is_moved:
            if after.exists() and not after.samefile(before):
                shutil.rmtree(after)  # all that a refused run has left
            before.rename(after)


def _has_records(folder: Path) -> bool:
    if not has_ledger(folder):
        return False
    with ledger_in(folder) as ledger:
        return ledger.next_key() > 1


def _name_in_objects(folder: Path) -> str | None:
    if not has_ledger(folder):
        return None
    with ledger_in(folder) as ledger:
        if any((folder / "pushed").glob("*/*")) and any(
            one.counts.get("queued") for one in Queue(ledger).sets()
        ):
            raise ConfigError(f"Pushed files wait in {folder}; run `haywain ingest` first.")
        name: str | None = ledger.note("owner")
        return name


def _check_transforms(workspace: Workspace, source: Source, old: str, new: str) -> None:
    """A transform is chosen by name or glob, and may be what hides a record."""
    for file in (one for one in source.transforms if workspace.path(one).is_file()):
        before, after = (functions_in(workspace, file, name, source.type) for name in (old, new))
        if any(one not in after for one in before):
            remedy = f'add "{new}" to its @transform, as in @transform("{old}", "{new}"), first'
            raise ConfigError(f'{file} has a transform for "{old}" that "{new}" would lose; {remedy}.')
        if before != after and source.name == old:  # after a rename by hand, it applies already
            remedy = f'add "{old}" to its @transform first, or choose another name'
            raise ConfigError(f'{file} has a transform for "{new}" that "{old}" does not have; {remedy}.')


def _renamed(text: str, source: Source, renamed: Source) -> str:
    root: Any = yaml.compose(text, yaml.SafeLoader)
    sources = next(value for key, value in root.value if str(key.value).lower() == "sources")
    key, keys = next(pair for pair in sources.value if pair[0].value == source.name)
    if not source.original_name:
        text = appended(
            text, keys, "original_name", renamed.original_name, "\r\n" if "\r\n" in text else "\n"
        )
    quote = key.style or ""  # a name has no character that needs escaping
    return f"{text[: key.start_mark.index]}{quote}{renamed.name}{quote}{text[key.end_mark.index :]}"
