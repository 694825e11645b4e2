"""Finds and checks the content files that rows name."""

from pathlib import Path

import msgspec
from msgspec.structs import replace

from haywain.batch import Item
from haywain.config.targets import targets_of
from haywain.errors import RecordError
from haywain.record import File
from haywain.run import Run
from nodes.content.checks import as_checksum, content_fault, empty_fault, locate, location_of
from nodes.content.downloads import Downloads
from nodes.extract.locations import Locator, is_url, signature_of
from nodes.sources.table.layout import RowContext
from nodes.sources.table.settings import TableSource

_USUAL_FOLDERS = ("", "files", "input_data")  # beside the table; the last is Islandora Workbench's


class FileFinder:
    def __init__(self, run: Run[TableSource]) -> None:
        self._run, self._home = run, run.workspace.file.parent
        self._locators: dict[tuple[str | None, bool], Locator] = {}
        self._downloads = Downloads(run) if run.source.copy_urls and not run.options.sample else None
        # A table that is read only for its descriptions may come without the files that it mentions.
        self._needs_files = bool(run.source.files or targets_of(run.workspace, run.source))

    def complete(self, items: list[Item]) -> None:
        """Gives each item's context the places and signatures of its files, or else their faults."""
        ledger = self._run.ledger
        stored = [one for one in ledger.entries(item.id for item in items).values() if one.block is not None]
        earlier = {one.id: msgspec.convert(one.context or {}, RowContext) for one in ledger.items(stored)}
        for item in items:
            context = msgspec.convert(item.context, RowContext)
            locator, files = self._locator(context), context.files
            context.files, context.folder = [], None
            for file in files:
                self._run.check_cancelled()
                try:
                    self._add(context, file, locator, item.base, earlier.get(item.id, RowContext()))
                except RecordError as error:
                    context.faults.append((error.reason, str(error)))
            item.context = msgspec.to_builtins(context)

    def _locator(self, context: RowContext) -> Locator | None:
        """Files must lie within the table's folder, the source's, or `files_folder`."""
        run, key = self._run, (context.folder, context.dialect == "export")
        if key in self._locators:
            return self._locators[key]
        start = bounds = Path(context.folder) if context.folder else None
        if run.source.files_folder:
            start = bounds = run.workspace.path(run.source.files_folder)
        elif start and run.path:
            bounds = run.path if run.path.is_dir() else start
            if context.dialect == "export":  # its locations start from the workspace
                is_ours = start.resolve() == (self._home / "exports").resolve()
                start, bounds = self._home, self._home if is_ours else bounds
        if not (start and bounds):
            return None
        bases = [start / name for name in _USUAL_FOLDERS]
        locator = Locator(bounds, bases, search=bounds, skip=lambda folder: folder == run.workspace.output)
        return self._locators.setdefault(key, locator)

    def _add(
        self, context: RowContext, file: File, locator: Locator | None, url: str, earlier: RowContext
    ) -> None:
        href = file.location
        if file.checksum:
            kind, _, value = file.checksum.rpartition(":")
            file.checksum = as_checksum(value.strip(), kind)
        if not (locator or url or is_url(href)):
            detail = f"It names the local file {href}; put that in the source's `files_folder`."
            raise RecordError("MISSING_FILE", detail)
        path, file.location = locate(href, locator, self._home, url)
        if not path and self._downloads:
            (copy,) = self._downloads.copy([file])
            if isinstance(copy, RecordError):
                raise copy
            file = replace(copy[0], location=location_of(copy[1], self._home))
        if path:
            known = earlier.signatures.get(file.location)
            is_known = any(
                (one.location, one.checksum) == (file.location, file.checksum) for one in earlier.files
            )
            signature = signature_of(path)
            if not signature and (before := _gone(file, earlier)):  # it has gone in, so it need not stay
                file.location, signature = before.location, earlier.signatures[before.location]
            elif not (is_known and signature and signature == known):
                fault = empty_fault(file, signature, href)
                if fault := fault or (content_fault(file, self._home) if self._needs_files else None):
                    raise fault
            context.signatures[file.location] = signature
        context.files.append(file)


def _gone(file: File, earlier: RowContext) -> File | None:
    """The file as it was last found, which may have been in another letter case or a usual folder."""
    same = (one for one in earlier.files if replace(one, location=file.location) == file)
    return next((one for one in same if earlier.signatures.get(one.location)), None)
