"""From a source's `url` or `path` to the list of its manifests."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from haywain.batch import Batch
from haywain.decoding import decode
from haywain.errors import Incomplete, Unreadable
from haywain.metadata.links import is_web
from haywain.run import Run
from nodes.extract.files import find_files, read_file
from nodes.sources.iiif.places import Document, Place, folder_of, read_document
from nodes.sources.iiif.settings import IiifSource
from nodes.sources.iiif.shapes import id_of
from nodes.sources.iiif.walk import Walk


def read_collection(run: Run[IiifSource]) -> Iterator[Batch]:
    run.announce(0)
    with closing(Walk(run)) as walk:
        yield from _from_path(walk, run.path) if run.path else _from_urls(walk, run.source.url)
    run.listed_everything()


def _from_urls(walk: Walk, urls: list[str]) -> Iterator[Batch]:
    templates = [url for url in urls if "{offset}" in url]
    places = [Place(url) for url in urls if "{offset}" not in url]
    yield from walk.collections(places) if len(places) == 1 else walk.manifests(places)
    for template in templates:
        yield from walk.offsets(template)


def _from_path(walk: Walk, path: Path) -> Iterator[Batch]:
    if walk.run.pushed:
        return walk.collections([_pushed(path)])
    folder = folder_of(path)
    files = [
        Place(file.relative_to(folder).as_posix(), is_file=True)
        for file in find_files(path, [".json", ".jsonld"])
    ]
    if path.is_dir():
        return walk.manifests(files)
    if urls := _urls_in(path):
        return walk.manifests([Document(files[0], {}).follow(url, deeper=0) for url in urls])
    return walk.collections(files)


def _pushed(body: Path) -> Document:
    try:
        document = read_document(Place(""), read_file(body))
    except Unreadable as error:
        raise Incomplete(f"The document {error}; send a manifest or a collection.") from None
    return document._replace(place=Place(id_of(document.json)))


def _urls_in(file: Path) -> list[str]:
    """The lines of a text file of URLs. Empty, if the file is anything else."""
    try:
        data = read_file(file)
    except Unreadable as error:
        raise Incomplete(f"{file.name} {error}.") from None
    text = decode(data)
    if text.lstrip().startswith(("{", "[", "<")):
        return []
    lines = [line.strip(' \t",;') for line in text.splitlines()]
    lines = [line for line in lines if line and not line.startswith("#")]
    if lines and not any(sign in lines[0] for sign in "/."):
        del lines[0]  # a column's heading
    return lines if any(is_web(line) or line.lower().endswith(".json") for line in lines) else []
