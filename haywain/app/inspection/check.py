"""All that can be found wrong with a workspace without asking any server."""

import os
from collections.abc import Iterator

from haywain.app.push.body import Inspection
from haywain.config.source import Source
from haywain.config.targets import targets_of
from haywain.config.workspace import Workspace
from haywain.errors import ConfigError
from haywain.transforms import load_transforms


def faults(workspace: Workspace, source: Source) -> Iterator[str]:
    """Beyond those for which the file does not load."""
    for check in (load_transforms, targets_of, *([Inspection] if source.push else [])):
        try:
            check(workspace, source)
        except ConfigError as error:
            yield str(error)
    for key, name in (("path", source.path), ("ca_bundle", source.ca_bundle)):
        if name and not os.access(path := workspace.path(name), os.R_OK):
            yield f"key '{key}': {path} does not exist or cannot be read; correct the path."


def unset_variables(workspace: Workspace, source: Source) -> list[str]:
    """No fault of the file's: it may be checked where the secrets are not."""
    names = [
        source.password_env,
        *source.headers_env.values(),
        source.push.token_env if source.push else None,
    ]
    for name in source.load:
        if repository := workspace.repositories.get(name):
            names += [
                repository.password_env,
                repository.handles.password_env if repository.handles else None,
            ]
    return [name for name in dict.fromkeys(names) if name and not os.environ.get(name)]
