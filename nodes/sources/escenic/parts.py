"""The syndication files that make up an export, on disk or fetched."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from haywain import xml
from haywain.errors import Incomplete, Refused, Unreadable
from haywain.http.response import Response
from haywain.run import Run
from nodes.extract.files import find_files, read_file
from nodes.extract.listings import fetch_listing
from nodes.sources.escenic.markup import name_of, root_tag

MAX_REPAIRED = 32_000_000  # bytes; a file with stray characters is parsed whole


class Foreign(Unreadable):
    """XML of another kind."""

    def __init__(self, root: str) -> None:
        super().__init__(f"is not an Escenic syndication file (its root is <{root}>, not <escenic>)")
        self.is_feed = root in ("rss", "feed", "RDF")


@dataclass(eq=False)
class Part:
    name: str
    path: Path
    url: str | None = None
    charset: str | None = None
    is_pushed: bool = False  # so it has no files beside it
    root: str = ""  # its start tag, once reading has begun

    def children(self) -> Iterator[tuple[xml.Element, list[str]]]:
        """Each element below the root, and the repairs made in it."""
        elements = self._elements()
        root, _ = next(elements)
        if (kind := xml.local_name(root)) != "escenic":
            raise Foreign(kind)
        self.root = root_tag(root)
        for element, repairs in elements:
            if element.get("id") and not name_of(element) and xml.local_name(element) == "content":
                element.attrib.update({"source": self.name, "sourceid": element.get("id", "")})
                repairs = [*repairs, "gave it a source and sourceid, since its id holds only within its file"]
            yield element, repairs

    def _elements(self) -> Iterator[tuple[xml.Element, list[str]]]:
        done = 0
        try:
            if (self.charset or "utf-8") == "utf-8":
                for element in xml.stream(self.path, self.charset):
                    yield element, []
                    done += 1
                return
        except xml.Malformed:
            if self.path.stat().st_size > MAX_REPAIRED:
                raise
        except OSError as error:
            raise Refused(f"cannot be read ({error.strerror})") from None
        document = xml.read(read_file(self.path), self.charset)
        for element in islice([document.root, *document.root.iterchildren("*")], done, None):
            yield element, document.repairs_in(element)


def pushed_part(body: Path) -> Part:
    return Part(f"push-{xxh3_64_hexdigest(read_file(body))}", body, is_pushed=True)


def find_parts(run: Run[Any], scratch: Path) -> list[Part]:
    if path := run.path:
        files = find_files(path, [".xml"], skip=[run.workspace.output])
        return [
            Part(
                file.relative_to(path).as_posix() if file != path else file.name,
                file,
                charset=run.source.charset,
            )
            for file in files
        ]
    parts = []
    for number, url in enumerate(run.source.url):
        try:
            parts.append(_fetch(run, url, scratch / f"{number}.xml"))
        except Incomplete as error:
            run.fall_short(str(error))
    return parts


def _fetch(run: Run[Any], url: str, path: Path) -> Part:
    def checked(response: Response) -> Part:
        """Read to its end now, so that a maintenance page or half a document is asked for again."""
        path.write_bytes(response.body)
        part = Part(run.http.redact(url), path, response.url, response.charset)
        deque(part.children(), maxlen=0)
        return part

    part: Part = fetch_listing(run, url, checked, "application/xml, */*;q=0.1").parsed
    return part
