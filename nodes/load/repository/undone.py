"""Takes a job's work out of its object, and notices an object that has it again, as from a backup."""

from msgspec.structs import replace

from haywain.errors import RecordError
from haywain.ledger.inputs import content_of
from haywain.ledger.jobs import Job
from nodes.load.repository.edits import edits_of, summary, written_in
from nodes.load.repository.model import Object, Provenance, Target
from nodes.load.repository.ownership import set_named
from nodes.load.repository.planning import undo_key


def bears(held: Object, mark: str | None) -> bool:
    return bool(held.provenance and mark in held.provenance.undone.values())


def as_before(job: Job, held: Object) -> Object:
    """With the streams that others have added since."""
    wanted = Object.from_json(job.before) if job.before else replace(held, state="withdrawn")
    named = {stream.name for stream in wanted.streams}
    theirs = [one for one in held.streams if not one.content_version and one.name not in named]
    return replace(wanted, streams=wanted.streams + theirs)


def has_moved_on(held: Object, before: Object) -> bool:
    return before.differs(held) or (before.provenance != held.provenance and held.change != before.change)


def put_back(target: Target, owner: str, job: Job, mark: str, held: Object) -> None:
    """Writes the object as it was before the job, with the mark of the undo."""
    wanted = as_before(job, held)
    # An undo that was cut off may have put back some of it already.
    back = summary(wanted) if job.before else {"state": wanted.state}
    written = {
        key: values | {back[key]} if key in back else values for key, values in written_in(held).items()
    }
    if edits := edits_of(held, written):
        fault = f"{job.pid} has since been changed in the repository ({', '.join(edits)})"
        raise RecordError("CHANGED_SINCE", f"{fault}; to undo it all the same, restore it first.")
    if provenance := wanted.provenance:
        key, now = undo_key(owner, job), held.provenance or Provenance()
        if key in provenance.undone and key not in now.undone:  # so that it is not taken for the ended undo
            key += f"\n{job.turn}"
        wanted.provenance = replace(
            provenance,
            # The undo of a later set stands too, though the earlier version knows nothing of it.
            undone=provenance.undone | now.undone | {f"{key}\n{mark}" if key in now.undone else key: mark},
            taken_back=sorted({*now.taken_back, *_updates(now) - _updates(provenance)}),
            written=provenance.written if job.before else summary(wanted),
        )
    target.put(wanted, held)


def left_in(held: Object | None, jobs: list[Job], owner: str) -> Job | None:
    """Of an object's jobs in one target, an undone one whose work the object has all the same."""
    if not held or held.deleted:
        return None
    last_states = {(job.id, job.content): job.state for job in jobs if job.is_decided}
    for job in reversed(jobs):
        change = job.undone_change(owner)
        if not change or last_states[job.id, job.content] == "done" or bears(held, job.input):
            continue
        if held.change == change and (job.before is None or has_moved_on(held, as_before(job, held))):
            return job
        if not set_named(held.change, owner) and has_input_of(held, job, owner):
            return job  # another source has built on it
    return None


def has_input_of(subject: Object, job: Job, owner: str) -> bool:
    provenance, input = subject.provenance or Provenance(), content_of(job.input or "")
    return subject.state != "withdrawn" and (
        input == provenance.input or (owner, input) in _updates(provenance)
    )


def _updates(provenance: Provenance) -> set[tuple[str, str]]:
    return {one.identity for one in provenance.updates}
