"""The way in from `bonobo run`."""

import os
import sys
from typing import Any, NoReturn

from bonobo import Graph
from bonobo.execution.strategies.base import Strategy

from haywain.config.workspace import load_workspace
from haywain.errors import ConfigError
from haywain.schedule import run_sources
from haywain.task import Task


class EverySource(Strategy):
    """Runs the graph for each source of one type, or for those named by `-e SOURCE=name`."""

    def __init__(self, type: str) -> None:
        super().__init__()
        self._type = type

    def execute(self, graph: Graph, *arguments: Any, **keywords: Any) -> NoReturn:
        try:
            workspace = load_workspace(os.environ.get("HAYWAIN_CONFIG") or "sources.yaml")
            names = [name.strip() for name in os.environ.get("SOURCE", "").split(",") if name.strip()]
            chosen = workspace.select(names)
            sources = [source for source in chosen if source.type == self._type]
            if not sources or (names and sources != chosen):
                named = f" named '{', '.join(names)}'" if names else ""
                raise ConfigError(f"{workspace.file.name} has no source of type {self._type}{named}.")
        except ConfigError as error:
            print(error, file=sys.stderr)
            sys.exit(2)
        sys.exit(run_sources(workspace, sources, Task(), graph))
