"""The fingerprint of a source's mapping, by which a correction reaches the records that are stored."""

import inspect
from contextlib import suppress
from pathlib import Path

import msgspec
from bonobo import Graph
from xxhash import xxh3_64_intdigest

from haywain import plugins
from haywain.code_digest import OUR_PACKAGES, own_code, package_digest, package_of
from haywain.config.source import Source
from haywain.transforms import Transforms


def mapping_fingerprint(graph: Graph, source: Source, transforms: Transforms) -> int:
    """Of all that decides how a source's input becomes records. It fits an SQLite integer."""
    files = {plugins.module_file("pipelines", source.type)}
    for node in graph.nodes:
        original = getattr(node, "original", node)
        with suppress(TypeError, OSError):  # built in, or typed at a prompt
            files.add(Path(inspect.getfile(original if inspect.isroutine(original) else type(original))))
    outside = sorted(map(package_digest, set(map(package_of, files)) - set(OUR_PACKAGES)))
    parts = [own_code(), outside, transforms.edition, source.mapping_keys()]
    return xxh3_64_intdigest(msgspec.json.encode(parts)) >> 1
