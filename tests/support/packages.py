"""A source type of another package, installed by way of PYTHONPATH."""

HEAD = """
import bonobo
from haywain import Record
from haywain.batch import Batch, Item
from haywain.config.source import Source
from haywain.node import node
from haywain.pipeline import Pipeline
from nodes.dedupe import drop_duplicates, skip_unchanged
from nodes.extract.node import extract
from nodes.load.export import export
from nodes.load.ingest import ingest
from nodes.load.reconcile import reconcile
from nodes.load.store import store
from nodes.transform.node import transform


def graph_of(read, map_item, *own):
    making = extract(read), drop_duplicates, skip_unchanged, *own, transform(map_item)
    return bonobo.Graph(*making, store, reconcile, export, ingest)


def read_lines(run):
    lines = run.path.read_bytes().splitlines()
    yield Batch([Item(line.partition(b",")[0].decode(), line, media_type="text/csv") for line in lines])
    run.listed_everything()
"""


def install(workspace, code, module="mine.py"):
    """`code` defines `pipeline`, the type "mine". Returns a function that calls `haywain` with it."""
    workspace.write(f"site/{module}", HEAD + code)
    name = module.removesuffix(".py").replace("/", ".")
    workspace.write("site/mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
    workspace.write(
        "site/mine-1.dist-info/entry_points.txt", f"[haywain.pipelines]\nmine = {name}:pipeline\n"
    )

    def haywain(*arguments, expect=0):
        env = {"PYTHONPATH": str(workspace.folder / "site"), "PYTHONDONTWRITEBYTECODE": "1"}
        result = workspace.call("haywain", *arguments, env=env)
        assert result.code == expect, result.text
        return result.text

    return haywain
