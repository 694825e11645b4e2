"""The reasons to leave an item out that lie in the item itself, in their order of precedence."""

from fnmatch import fnmatchcase

from haywain.batch import Batch, Item
from haywain.errors import Unreadable
from haywain.node import maps, node
from haywain.run import Run
from nodes.sources.escenic.markup import home_section, section_names
from nodes.sources.escenic.settings import EscenicSource


@maps
@node
def characterise(batch: Batch, run: Run[EscenicSource]) -> Batch:
    source = run.source
    listed = {id.strip() for id in source.missing_binaries}
    globs = {pattern: pattern.strip().replace("%", "*").casefold() for pattern in source.exclude_sections}
    for item in batch.items:
        if item.state == "ok" and not item.unchanged:
            try:
                problem = _binary(item, listed) or _section(item, globs) or _state(item)
            except Unreadable:
                continue  # the next node fails it, and says why
            if problem:
                item.set_aside("excluded", *problem)
    return batch


def _binary(item: Item, listed: set[str]) -> tuple[str, str] | None:
    if fault := (item.context or {}).get("binary", {}).get("fault"):
        return "MISSING_BINARIES", fault
    if item.id in listed or item.xml().get("sourceid") in listed:
        return "MISSING_BINARIES", "It is listed in the source's `missing_binaries`; take it off to keep it."
    return None


def _section(item: Item, globs: dict[str, str]) -> tuple[str, str] | None:
    """Only for articles. A picture that is at home in such a section may well be used elsewhere."""
    is_news = item.xml().get("type", "").strip().lower() == "news"
    if globs and is_news and (home := home_section(item.xml())) is not None:
        for name in section_names(home) or (item.context or {}).get("home", [home.get("sourceid", "")]):
            for pattern, glob in globs.items():
                if fnmatchcase(name.casefold(), glob):
                    match = f"Its home section '{name}' matches '{pattern}'"
                    return "EXCLUDED_BY_SECTION", f"{match}; change `exclude_sections` to keep it."
    return None


def _state(item: Item) -> tuple[str, str] | None:
    if (state := item.xml().get("state", "").strip().lower()) in ("draft", "deleted"):
        return "DRAFT_OR_DELETED", f"Its state is '{state}'; publish it and export it again to keep it."
    return None
