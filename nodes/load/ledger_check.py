"""Before a run writes anything: is this the ledger that wrote the source's objects, and its latest state?"""

from shlex import quote
from typing import Any

import msgspec

from haywain.bookmark import is_behind, read_bookmark
from haywain.config.targets import all_targets_of
from haywain.errors import ConfigError, Incomplete
from haywain.ledger.indexes import index_states
from haywain.ledger.objects import origin_of_objects
from haywain.ledger.queue import Queue
from haywain.run import Run


def check_name(run: Run[Any]) -> None:
    """Under another name, the source would make every object again."""
    source, earlier = run.source, run.ledger.note("owner")
    if not all_targets_of(run.workspace, source):
        return
    if earlier != source.owner and (Queue(run.ledger).last_set or index_states(run.ledger)):
        if earlier and source.original_name:
            raise ConfigError(f"Its objects bear the name '{earlier}'; make that its `original_name`.")
        if earlier:
            raise _renamed(earlier, source.name, "")
    elif earlier != source.owner and run.workspace.output.is_dir():
        origin = msgspec.to_builtins(source.origin())
        for folder in sorted(run.workspace.output.iterdir()):
            is_orphan = folder.name not in (*run.workspace.names(()), source.owner)
            if is_orphan and origin_of_objects(folder) == origin:
                raise _renamed(folder.name, source.name, f" If it is another source, move {folder} away.")
    if earlier != source.owner:
        run.ledger.save_notes({"owner": source.owner})


def _renamed(old: str, new: str, otherwise: str) -> ConfigError:
    command = f"haywain rename {quote(old)} {quote(new)}"
    return ConfigError(f"It was called '{old}', and its objects bear that name; run `{command}`.{otherwise}")


def why_behind(run: Run[Any]) -> str | None:
    if run.ledger.note("behind"):
        return "older than the repository"
    if bookmark := read_bookmark(run.workspace, run.source):
        return "new, or older than the last run" if is_behind(run, bookmark) else None
    if not run.ledger.revision and not run.ledger.note("rebuilt") and _has_run_before(run):
        run.ledger.save_notes({"from release": True, "behind": True})
        return "new"
    return None


def _has_run_before(run: Run[Any]) -> bool:
    """Release 0.1.0 kept no bookmark, but it has left its exports, and problems.jsonl in any case."""
    folder = run.workspace.output / run.source.name
    if run.number == 1 and (folder / "problems.jsonl").exists():
        return True
    return bool((exported := folder / "records.jsonl").exists() and exported.stat().st_size)


def notice_lost_ledger(run: Run[Any]) -> None:
    """A push is stored all the same. After it, the ledger would no longer look new."""
    if not run.ledger.revision and all_targets_of(run.workspace, run.source):
        why_behind(run)


def refuse_older_ledger(run: Run[Any]) -> None:
    check_name(run)
    if why := why_behind(run):
        raise Incomplete(f"Its ledger is {why}; run `haywain run {quote(run.source.name)}` to rebuild it.")
