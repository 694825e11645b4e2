import bonobo

from haywain import Record
from haywain.batch import Batch, Item
from haywain.errors import ConfigError
from haywain.files import replacing, safe_name
from haywain.pipeline import Pipeline
from nodes.dedupe import drop_duplicates, skip_unchanged
from nodes.extract.files import find_files, read_file
from nodes.extract.node import extract
from nodes.load.export import export
from nodes.load.ingest import ingest
from nodes.load.reconcile import reconcile
from nodes.load.repository.model import Object, Target
from nodes.load.store import store
from nodes.transform.node import transform


def read_letters(run):
    if not run.path:
        raise ConfigError("Letters are read from a folder; give 'path' in place of 'url'.")
    for file in find_files(run.path, [".txt"]):
        yield Batch([Item(file.relative_to(run.path).as_posix(), read_file(file), media_type="text/plain")])
    run.listed_everything()


def map_letter(item):
    title, *lines = item.raw.decode("utf-8-sig").strip().splitlines()
    return Record(item.id, title=title.strip(), fields={"description": ["\n".join(lines).strip()]})


making = extract(read_letters), drop_duplicates, skip_unchanged, transform(map_letter)
pipeline = Pipeline(bonobo.Graph(*making, store, reconcile, export, ingest))


class Shelf(Target):
    def folder(self, pid):
        return self.workspace.path(self.repository.path or "shelf") / safe_name(pid)

    def get(self, pid):
        file = self.folder(pid) / "object.json"
        return Object.from_json(file.read_bytes()) if file.exists() else None

    def put(self, wanted, held):
        (folder := self.folder(wanted.pid)).mkdir(parents=True, exist_ok=True)
        for stream in wanted.fresh(held):
            with replacing(folder / stream.name) as file:
                file.writelines(stream.blocks())
        for stream in wanted.dropped(held):
            (folder / stream.name).unlink(missing_ok=True)
        with replacing(folder / "object.json") as file:  # last, so that a killed run starts over
            file.write(wanted.to_json())
