"""syndication/: the live items as files to import, in order of name, with their binaries."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
from xxhash import xxh3_64

from haywain.files import file_signature, replacing
from haywain.ledger.elements import NonRecordElements
from haywain.ledger.queries import CHUNK
from haywain.ledger.relations import live_targets
from haywain.node import once
from haywain.result import Stage
from haywain.run import Run
from nodes.cascade import targets_first
from nodes.sources.escenic.markup import DOCUMENT
from nodes.sources.escenic.syndication.binaries import Copies
from nodes.sources.escenic.syndication.bundles import Piece, bundle, root_for

_FIRST = ("section", "person")  # items refer to these, while the other kinds refer to items


def export_syndication(run: Run[Any]) -> None:
    with run.publishing:
        folder, non_records = run.folder / "syndication", NonRecordElements(run.ledger)
        if run.result.listed_since and not run.result.causes:
            non_records.forget_unlisted(run.result.listed_since)
        content = xxh3_64(str(run.ledger.revision).encode())
        for element in non_records.of_kinds((), others=True):
            content.update(msgspec.json.encode(element))
        if folder.is_dir() and run.ledger.note("export.syndication") == [
            content.hexdigest(),
            _folder_signature(folder),
        ]:
            return
        folder.mkdir(exist_ok=True)
        if _write(run, folder, non_records):
            run.ledger.save_notes({"export.syndication": [content.hexdigest(), _folder_signature(folder)]})


write_syndication = once({"export": export_syndication})


def _write(run: Run[Any], folder: Path, non_records: NonRecordElements) -> bool:
    """Returns whether every binary could be copied."""
    copies, names = Copies(run, folder), set()
    first, last = (
        (Piece(one.id, one.text, one.root, one.refs) for one in non_records.of_kinds(_FIRST, others=others))
        for others in (False, True)
    )
    for number, (root, texts) in enumerate(bundle(chain(first, _items(run, copies), last)), 1):
        names.add(name := f"{number:06}.xml")
        lines = ['<?xml version="1.0" encoding="UTF-8"?>', root, *texts, f"</{root[1:].partition(' ')[0]}>\n"]
        with replacing(folder / name) as file:
            file.write("\n".join(lines).encode())
    for name in set(_files_in(folder)) - names - {name for name, _ in copies.binaries.values()}:
        (folder / name).unlink()
    return copies.is_whole


def _items(run: Run[Any], copies: Copies) -> Iterator[Piece]:
    ledger = run.ledger
    order = targets_first(live_targets(ledger))
    run.result.stage = stage = Stage("Syndication", len(order))
    for start in range(0, len(order), CHUNK):
        run.check_cancelled()
        entries = ledger.entries(ids := order[start : start + CHUNK])
        records = ledger.records(entries.values())
        texts = {id: text for id in ids if (text := records[id].documents.get(DOCUMENT))}
        referring = ledger.items([entries[id] for id, text in texts.items() if "id-ref" in text])
        refs = {item.id: (item.context or {}).get("refs", {}) for item in referring}
        for id, text in texts.items():
            if (files := records[id].files) and files[0].is_local:
                text = copies.place(text, files[0])
            yield Piece(id, text, root_for(text), refs.get(id, {}))
        stage.done += len(ids)
    run.result.stage = None


def _files_in(folder: Path) -> Iterator[str]:
    for parent, _, names in os.walk(folder):
        within = Path(parent).relative_to(folder)
        yield from ((within / name).as_posix() for name in names)


def _folder_signature(folder: Path) -> str:
    """Changes when a file comes, goes or is edited."""
    digest = xxh3_64()
    for name in sorted(_files_in(folder)):
        digest.update(repr((name, tuple(file_signature(folder / name)))).encode())
    return digest.hexdigest()
