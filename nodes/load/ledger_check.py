"""Before a run writes anything: is this the ledger that wrote the source's objects, and its latest state?"""

from shlex import quote
from typing import Any

from haywain.bookmark import is_behind, read_bookmark
from haywain.config.targets import all_targets_of, targets_of
from haywain.errors import ConfigError, Incomplete
from haywain.ledger.indexes import index_states
from haywain.ledger.objects import traces_in
from haywain.ledger.offers import Offers
from haywain.ledger.queue import Queue
from haywain.removed_sources import may_be_renamed, removed_sources
from haywain.run import Run


def check_name(run: Run[Any]) -> None:
    """Under another name, a source would lose its withdrawals, and all that it sends out would be new."""
    source, earlier = run.source, run.ledger.note("owner")
    goes_out = bool(source.publish or all_targets_of(run.workspace, source))
    if earlier == source.owner or (run.ledger.revision and not goes_out):
        return
    has_loaded = Queue(run.ledger).last_set or index_states(run.ledger)
    if not (has_loaded or Offers(run.ledger).offering()):
        _check_other_folders(run, goes_out)
        _check_removed_sources(run, goes_out)
    elif earlier and not source.original_name:
        raise _renamed(earlier, source.name)
    elif earlier and has_loaded:
        raise ConfigError(f"Its objects bear the name '{earlier}'; make that its `original_name`.")
    if goes_out:
        run.ledger.save_notes({"owner": source.owner})


def _check_other_folders(run: Run[Any], goes_out: bool) -> None:
    """Looks for the source's earlier ledger among those that the config no longer names."""
    source, named = run.source, {*run.workspace.names(())}
    for folder in sorted(run.workspace.output.glob("*")):
        traces = None if folder.name in named else traces_in(folder)
        if not (traces and (traces.has_withdrawals or (goes_out and traces.has_gone_out))):
            continue
        if traces.owner == source.owner:
            raise _renamed(folder.name, source.name)
        # A source that has only ever been pushed to has noted no origin.
        is_alike = source.covers(traces.origin) if traces.origin else not (source.url or source.path)
        if is_alike and not source.original_name:
            raise _perhaps_renamed(run, folder.name, traces.owner)


def _check_removed_sources(run: Run[Any], goes_out: bool) -> None:
    """A source that comes as another goes may be that one, whatever its address is now."""
    for _, old in removed_sources(run.workspace) if may_be_renamed(run.workspace, run.source) else ():
        has_gone_out = old.indexes or old.published or old.namespaces
        if (
            old.type == run.source.type
            and not old.is_removed
            and (old.withdrawn or (goes_out and has_gone_out))
        ):
            raise _perhaps_renamed(run, old.name, old.owner)


def _renamed(old: str, new: str) -> ConfigError:
    cause = f"It was called '{old}', and its identifiers and withdrawals go by that name"
    return ConfigError(f"{cause}; run `haywain rename {quote(old)} {quote(new)}`.")


def _perhaps_renamed(run: Run[Any], old: str, owner: str) -> ConfigError:
    new, has_folder = run.source.name, (run.workspace.output / old).exists()
    remedy = (
        f"run `haywain rename {quote(old)} {quote(new)}`"
        if has_folder
        else f"give it `original_name: {owner}`"
    )
    return ConfigError(
        f"If it was called '{old}', its identifiers and withdrawals go by that name; {remedy}. "
        f"If it is another source, give it `original_name: {new}`."
    )


def why_behind(run: Run[Any]) -> str | None:
    if run.ledger.note("behind"):
        return "older than the repository"
    if bookmark := read_bookmark(run.workspace, run.source):
        if is_behind(run, bookmark):
            return "new, or older than the last run"
    elif not run.ledger.revision and not run.ledger.note("rebuilt") and _has_run_before(run):
        run.ledger.save_notes({"from release": True, "behind": True})
        return "new"
    if targets_of(run.workspace, run.source):
        from nodes.load.repository.listing import has_unknown_work  # slow to import

        if has_unknown_work(run):
            run.ledger.save_notes({"behind": True})
            return "older than the repository"
    return None


def _has_run_before(run: Run[Any]) -> bool:
    """Release 0.1.0 kept no bookmark, but it has left its exports, and problems.jsonl in any case."""
    folder = run.workspace.output / run.source.name
    if run.number == 1 and (folder / "problems.jsonl").exists():
        return True
    return bool((exported := folder / "records.jsonl").exists() and exported.stat().st_size)


def notice_lost_ledger(run: Run[Any]) -> None:
    """As the push service starts. It goes on for the other sources, and refuses each push to this one."""
    check_name(run)
    if not run.ledger.revision and all_targets_of(run.workspace, run.source):
        why_behind(run)


def refuse_older_ledger(run: Run[Any]) -> None:
    check_name(run)
    if why := why_behind(run):
        raise Incomplete(f"Its ledger is {why}; run `haywain run {quote(run.source.name)}` to rebuild it.")
