"""`haywain get`: one object as a bag, from the first of the source's targets that has it whole."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from shlex import quote

from haywain.app.inspection.stored import ledger_in
from haywain.config.source import Source
from haywain.config.targets import targets_of
from haywain.config.workspace import Workspace
from haywain.errors import ConfigError, HaywainError, RecordError, suggest
from haywain.ledger.job_log import JobLog
from haywain.ledger.ledger import Ledger
from haywain.ledger.objects import Objects
from nodes.load.repository.bag import write_bag
from nodes.load.repository.copies import good_copy
from nodes.load.repository.model import Object, Target, Unsupported
from nodes.load.repository.session import open_target
from nodes.load.repository.stream import Stream


def get_object(workspace: Workspace, source: Source, name: str, folder: Path, only: str | None) -> list[str]:
    """Returns the lines to show."""
    repositories = targets_of(workspace, source)
    if only and only not in repositories:
        raise ConfigError(f"'{source.name}' does not load into '{only}'. {suggest(only, repositories)}")
    if folder.exists() and any(folder.iterdir()):
        raise ConfigError(f"{folder} is not empty; name a new or empty folder, which becomes the bag.")
    faults: list[str] = []
    with ledger_in(home := workspace.output / source.name) as ledger:
        log = JobLog(ledger)
        id = log.id_named(name, source.name)
        for key in [only] if only else repositories:
            target = open_target(workspace, home, key, repositories[key])
            try:
                held = _served(target, log.last_pid(id, key), source)
                remarks = write_bag(folder, held, partial(_read, ledger, source, target, held, folder))
            except ConfigError:
                raise
            except HaywainError as error:
                faults.append(f"{key}: {error}")
            else:
                if id in Objects(ledger).reported() or id in log.in_conflict():
                    verify = f"`haywain verify {quote(source.name)}`"
                    remarks.append(
                        f"Someone has changed it in a repository, so targets may differ; see {verify}."
                    )
                return [*faults, *remarks, f"Wrote {held.pid} from {key} as a bag to {folder}"]
    raise HaywainError("\n".join([*faults, f"No bag was written for {name}."]))


def _served(target: Target, pid: str | None, source: Source) -> Object:
    target.check()
    if not pid or (held := target.get(pid)) is None:
        raise HaywainError(f"It has no object for that record; see `haywain verify {quote(source.name)}`.")
    if held.state == "withdrawn":
        remedy = f"`haywain restore {quote(source.name)} {quote(pid)}` brings it back"
        raise HaywainError(f"{pid} is {'deleted' if held.deleted else 'withdrawn'}; {remedy}.")
    return held


def _read(
    ledger: Ledger, source: Source, target: Target, held: Object, folder: Path, stream: Stream
) -> Iterator[bytes]:
    try:
        yield from target.read(held, stream)
    except Unsupported:  # what was sent to it may still be at hand
        with good_copy(ledger, source, target, [], held, stream, folder) as copy:
            if copy is None:
                fault = f"It cannot read content back, and there is no other good copy of {stream.name}."
                raise RecordError("UNREADABLE_FILE", fault) from None
            yield from copy.blocks()
