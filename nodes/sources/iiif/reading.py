"""The ways into a IIIF source: its `url`, its `path`, a push, and one manifest by its id."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from haywain.batch import JSON, Batch, Item
from haywain.decoding import decode
from haywain.errors import Incomplete, Unreadable
from haywain.metadata.links import is_web
from haywain.run import Run
from nodes.extract.fetcher import Fetcher
from nodes.extract.files import find_files, read_file
from nodes.extract.looks import TO_REMOVE, Look, until_still
from nodes.sources.iiif.documents import Location, Resource, folder_of, parse_resource
from nodes.sources.iiif.manifests import Manifests
from nodes.sources.iiif.settings import IiifSource
from nodes.sources.iiif.shapes import id_of, kind_of, read_iiif
from nodes.sources.iiif.walk import Start

_JSON_SUFFIXES = [".json", ".jsonld"]


def read_collection(run: Run[IiifSource]) -> Iterator[Batch]:
    """A manifest's absence counts only once further looks have confirmed it."""
    fetcher = Fetcher(run)
    with closing(Manifests(run, fetcher)) as manifests:

        def read(look: Look) -> Iterator[Batch]:
            yield from manifests.read(
                _from_path(run.path, run.workspace.output) if run.path else _from_urls(run.source.url), look
            )
            yield from run.until_stored()
            if run.result.causes:
                look.confirmations_needed = 0
            elif run.ledger.select.unlisted_since(run.number).count():
                look.confirmations_needed = TO_REMOVE

        yield from until_still(run, run.source.path or " and ".join(run.source.url[:2]), read)
        yield from manifests.finish()
        yield fetcher.finish()
        yield from run.until_stored()
        if not (run.result.causes or run.options.accept_deletions):
            manifests.check_absent()
    run.listed_everything()


def read_pushed(run: Run[IiifSource]) -> Iterator[Batch]:
    assert run.path
    try:
        body = parse_resource(Location(""), read_file(run.path), charset=run.source.charset)
    except Unreadable as error:
        raise Incomplete(f"{run.path.name} {error}; send a manifest or a collection.") from None
    start = Start(collections=[body._replace(location=Location(id_of(body.json)))])
    with closing(Manifests(run, Fetcher(run, resume=False))) as manifests:
        yield from manifests.read(start, Look(0))
        yield from manifests.finish()


def fetch_manifest(run: Run[IiifSource], id: str) -> Item | None:
    """A manifest's id is usually its address too."""
    with suppress(Incomplete):
        response = run.http.get(id, lambda response: read_iiif(response.body), retries=0)
        if kind_of(response.parsed) == "manifest":
            return Item(id, response.body, base=response.url, media_type=JSON)
    return None


def _from_urls(named: list[str]) -> Start:
    templates = [url for url in named if "{offset}" in url]
    urls = [Location(url) for url in named if "{offset}" not in url]
    return Start([], urls, templates) if len(urls) == 1 else Start(urls, [], templates)


def _from_path(path: Path, output: Path) -> Start:
    found = find_files(path, _JSON_SUFFIXES, skip=[output])
    names = [file.relative_to(folder_of(path)).as_posix() for file in found]
    files = [Location(name, is_file=True) for name in names]
    if path.is_dir():
        return Start(files)
    if path.suffix.lower() not in _JSON_SUFFIXES and (urls := _urls_in(path)):
        return Start([Resource(files[0], {}).follow(url) for url in urls])
    return Start(collections=files)


def _urls_in(file: Path) -> list[str]:
    """The lines of a text file of URLs. Empty, if the file is anything else."""
    try:
        text = decode(read_file(file))
    except Unreadable as error:
        raise Incomplete(f"{file.name} {error}.") from None
    if text.lstrip().startswith(("{", "[", "<")):
        return []
    lines = [line.strip(' \t",;') for line in text.splitlines()]
    lines = [line for line in lines if line and not line.startswith("#")]
    if lines and not any(sign in lines[0] for sign in "/."):
        del lines[0]  # a column's heading
    return lines if any(is_web(line) or line.lower().endswith(".json") for line in lines) else []
