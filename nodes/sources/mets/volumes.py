"""Links a volume or issue to the record of its multi-volume work or journal, in whichever order they come."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import parse_qsl, unquote

from haywain import xml
from haywain.batch import Batch
from haywain.errors import Unreadable
from haywain.ledger.volumes import Volumes
from haywain.metadata.mets import main_description
from haywain.node import Step, by_step, node
from haywain.run import Run
from nodes.extract.locations import as_path, is_absolute, is_url
from nodes.sources.mets.contents import href_of
from nodes.sources.mets.documents import UPDATES
from nodes.sources.mets.merge import without_parts
from nodes.sources.mets.settings import MetsSource


@node
def link_volumes(batch: Batch, run: Run[MetsSource]) -> Batch:
    """Notes what each document is called and what it is part of, and gives it the parent known so far."""
    names, hosts = {}, {}
    for item in batch.items:
        if item.state == "ok" and not item.unchanged and item.context and item.context["command"] != "pco":
            try:
                path, root = re.sub(r"#.*|@\w{16}$", "", item.id), item.xml()
            except Unreadable:
                continue  # the next node fails it, and says why
            is_update = item.context["command"] in UPDATES
            root = without_parts(root) if is_update else root
            own, named = [*_names(root), f"path:{path}"], _hosts(root, posixpath.dirname(path))
            # An update can give its object a parent, but is itself the parent of nothing.
            names[item.id] = [] if is_update else own
            hosts[item.id] = [name for name in dict.fromkeys(named) if name not in own]
    if names:
        with run.ledger.deferred_commit():
            parents = Volumes(run.ledger).save(names, hosts)
        for item in (item for item in batch.items if item.id in names and item.context):
            item.context = {key: value for key, value in (item.context or {}).items() if key != "parent"}
            item.context |= {"parent": parents[item.id]} if item.id in parents else {}
    return batch


# As a node with steps it also sees replayed items, whose parent may have come since they were stored.
_STEPS: tuple[Step, ...] = ("harvest", "plan harvest", "replay", "refresh", "sample", "receive")
by_step(dict.fromkeys(_STEPS, link_volumes))


def relinked(run: Run[MetsSource]) -> Iterator[Batch]:
    """After reading: maps again the volumes whose parent has come or gone since they were mapped."""
    yield from run.until_stored()
    with run.ledger.deferred_commit():
        ids = Volumes(run.ledger).outdate_relinked()
    for entries in run.ledger.select.with_ids(ids):
        yield Batch(run.ledger.items(entries))


def _names(mets: xml.Element) -> Iterator[str]:
    yield from filter(None, [mets.get("OBJID", "").strip()])
    if (description := main_description(mets)) is not None:
        yield from _identifiers(description)


def _identifiers(description: xml.Element) -> Iterator[str]:
    found = [
        *description.iterfind("{*}recordInfo/{*}recordIdentifier"),
        *description.iterfind("{*}identifier"),
    ]
    return filter(None, ((element.text or "").strip() for element in found))


def _hosts(mets: xml.Element, folder: str) -> Iterator[str]:
    """The names that its parent may have, the nearest parent first."""
    for pointer in reversed(mets.findall(".//{*}div/{*}mptr")):
        below = next(pointer.iterancestors()).iterfind(".//{*}div")
        if any(div.find("{*}mptr") is None for div in below):  # otherwise it points down, to a part
            yield from _names_in(href_of(pointer), folder)
    description = main_description(mets)
    for host in () if description is None else description.iterfind("{*}relatedItem[@type='host']"):
        yield from _identifiers(host)
        yield from _names_in(href_of(host), folder)


def _names_in(href: str, folder: str) -> Iterator[str]:
    """A pointer is a path or an identifier, or a URL that ends in an identifier or has one in its query."""
    if not href:
        return
    if not (is_url(href) or is_absolute(href)):
        yield f"path:{posixpath.normpath(posixpath.join(folder, as_path(unquote(href))))}"
    yield href
    address, _, query = as_path(href).partition("?")
    yield from (value for _, value in parse_qsl(query) if len(value) > 4)  # not a page number or a flag
    last = unquote(address.rstrip("/").rpartition("/")[2])
    yield from filter(None, [last, re.sub(r"(?i)([._]anchor|[._]mets)?\.(xml|mets)$", "", last)])
