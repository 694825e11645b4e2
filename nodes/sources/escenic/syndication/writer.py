"""syndication/: the live items as files to import, in order of name, with their binaries."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
from xxhash import xxh3_64

from haywain.files import file_signature
from haywain.folders import Change, update_folder
from haywain.ledger.elements import NonRecordElements
from haywain.ledger.queries import CHUNK
from haywain.ledger.relations import live_targets
from haywain.result import Stage
from haywain.run import Run
from nodes.cascade import targets_first
from nodes.load.export import checked_by, describe_differences
from nodes.load.line_files import note_repair
from nodes.sources.escenic.markup import DOCUMENT
from nodes.sources.escenic.syndication.binaries import Copies
from nodes.sources.escenic.syndication.bundles import Piece, bundle, root_for

_FIRST = ("section", "person")  # items refer to these, while the other kinds refer to items


def check_syndication(run: Run[Any]) -> Iterator[str]:
    folder = run.folder / "syndication"
    copies = Copies(run, folder, thorough=True)
    yield from describe_differences(folder, _changes(run, folder, copies))
    yield from copies.faults


@checked_by(check_syndication)
def write_syndication(run: Run[Any]) -> None:
    folder, non_records = run.folder / "syndication", NonRecordElements(run.ledger)
    if run.result.listed_since and not run.result.causes:
        non_records.forget_unlisted(run.result.listed_since)
    digest = xxh3_64(str(run.ledger.revision).encode())
    for element in non_records.of_kinds((), others=True):
        digest.update(msgspec.json.encode(element))
    content, note = digest.hexdigest(), run.ledger.note("export.syndication")
    looks_right = folder.is_dir() and note == [content, _folder_signature(folder)]
    if looks_right and not run.options.full:
        return
    copies = Copies(run, folder, thorough=run.options.full)
    if update_folder(folder, _changes(run, folder, copies)) and looks_right:
        note_repair(run, "syndication/")
    for fault in copies.faults:
        run.fall_short(fault)
    done = None if copies.faults else [content, _folder_signature(folder)]
    run.ledger.save_notes({"export.syndication": done})


def _changes(run: Run[Any], folder: Path, copies: Copies) -> Iterator[Change]:
    """What the folder needs in order to hold the live items, and nothing else."""
    non_records, names = NonRecordElements(run.ledger), set()
    first, last = (
        (Piece(one.id, one.text, one.root, one.refs) for one in non_records.of_kinds(_FIRST, others=others))
        for others in (False, True)
    )
    for number, (root, texts) in enumerate(bundle(chain(first, _items(run, copies), last)), 1):
        names.add(name := f"{number:06}.xml")
        lines = ['<?xml version="1.0" encoding="UTF-8"?>', root, *texts, f"</{root[1:].partition(' ')[0]}>\n"]
        content = "\n".join(lines).encode()
        if not (folder / name).is_file() or (folder / name).read_bytes() != content:
            yield name, content
    yield from copies.changes()
    names.update(name for name, _ in copies.binaries.values())
    yield from ((name, None) for name in sorted(set(_files_in(folder)) - names))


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
