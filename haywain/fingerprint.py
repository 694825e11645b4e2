"""The fingerprint of a source's mapping, by which a correction reaches the records that are stored."""

import inspect
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from bonobo import Graph
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from haywain import plugins
from haywain.code_digest import OUR_PACKAGES, own_code, package_digest, package_of
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.dependencies import digest_now
from haywain.edition import Edition
from haywain.node import Node, reading_nodes

_reading_code = threading.Lock()  # or sources that start together would each read it


def mapping_fingerprint(graph: Graph, source: Source, editions: Iterable[Edition]) -> int:
    """Of all that decides how a source's input becomes records. It fits an SQLite integer."""
    files = {plugins.module_file("pipelines", source.type), *_files_of(graph.nodes)}
    sees_settings = any(getattr(node, "takes_settings", False) for node in graph.nodes)
    settings = source.unlabelled() if sees_settings else source.mapping_keys()
    with _reading_code:
        parts = [own_code(), _outside_code(files), [one.name for one in editions], settings]
    return xxh3_64_intdigest(msgspec.json.encode(parts)) >> 1


def reading_fingerprint(graph: Graph, source: Source) -> list[str]:
    """Of another package's reader, nodes and keys. After an edit to them, the source is read anew."""
    code = _outside_code(_files_of([graph.nodes[0], *reading_nodes(graph)]))
    return [*code, xxh3_64_hexdigest(msgspec.json.encode(_own_settings(source)))] if code else []


def package_edition(workspace: Workspace, source: Source) -> Edition:
    """Of what another package's mapping reads."""
    if not (read := plugins.dependencies.get(source.type)):
        return Edition("package", workspace.file.parent, [], [])
    if not read.are_current():
        read = plugins.dependencies[source.type] = read.renewed()
    # Libraries in C open files unseen, and a reader may load a table for the mapping.
    for setting in _own_settings(source):
        for value in setting if isinstance(setting, list) else [setting]:
            with suppress(OSError, RuntimeError):  # it is no path
                if isinstance(value, str) and (path := workspace.path(value)).is_file():
                    read.add(name := os.path.normpath(path), digest_now(name))
    return Edition("package", workspace.file.parent, [source.type], [read])


def _own_settings(source: Source) -> list[object]:
    return [getattr(source, key) for key in source.__struct_fields__ if key not in Source.__struct_fields__]


def _files_of(nodes: list[Node]) -> Iterator[Path]:
    for node in nodes:
        original = getattr(node, "original", node)
        with suppress(TypeError, OSError):  # built in, or typed at a prompt
            yield Path(inspect.getfile(original if inspect.isroutine(original) else type(original)))


def _outside_code(files: Iterable[Path]) -> list[str]:
    return sorted(map(package_digest, set(map(package_of, files)) - set(OUR_PACKAGES)))
