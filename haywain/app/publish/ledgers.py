"""Whether the ledgers hold all that harvesters have been told. A list that lacks some passes for complete."""

from collections.abc import Mapping

from haywain import bookmark
from haywain.config.workspace import Workspace
from haywain.errors import Incomplete
from haywain.ledger.offers import MARK, Offers


def check_ledgers(workspace: Workspace, served: Mapping[str, Offers]) -> None:
    """Raises for one that is missing, older than the last run, or half rebuilt. `served` is by owner."""
    names = {source.owner: name for name, source in workspace.sources.items()}
    owners = {bookmark.path_of(workspace, owner): owner for owner in {*names, *served}}
    for path in bookmark.state_folder(workspace).glob("*.json"):
        if (found := bookmark.read_state(path, bookmark.Bookmark)) and found.published:
            offers = served.get(owner := owners.get(path, ""))
            if offers and not found.is_ahead_of(offers.note("bookmark")):
                continue
            if owner in names:
                raise bookmark.out_of_date(names[owner])
            raise Incomplete(
                f"The ledger of {path.stem.rpartition('-')[0]}, which was once published, is missing or out "
                f"of date. Put its folder back in output/ or, to stop serving its deletions, remove {path}."
            )
    for owner, name in names.items():
        offers = served.get(owner)
        if offers and (offering := offers.offering()):
            if offers.note("behind") or offering.rebuilt != offers.note("rebuilt"):
                raise bookmark.out_of_date(name)
        elif workspace.sources[name].publish and (workspace.output / name / MARK).exists():
            raise bookmark.out_of_date(name)
