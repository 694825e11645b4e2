"""Groups sources by provider, and writes each provider's page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from haywain.app.feedback.page import provider_page
from haywain.app.feedback.survey import Survey
from haywain.app.inspection.ledgers import harvested
from haywain.config.reading import choose
from haywain.config.selection import folded
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.errors import ConfigError
from haywain.files import replacing, safe_name


def write_pages(workspace: Workspace, typed: Sequence[str], providers: Sequence[str]) -> Iterator[Path]:
    """One page for each provider, with those of its sources that are chosen."""
    chosen, everyone = _by_provider(harvested(workspace, typed)), _by_provider(workspace.select(()))
    if not chosen:
        raise ConfigError("No source has been harvested yet; run `haywain run` first.")
    wanted = [choose(folded(name), chosen, "No harvested source has the provider") for name in providers]
    for key in dict.fromkeys(wanted or chosen):
        sources = chosen[key]
        name = sources[0].provider or sources[0].name
        content = provider_page(name, [Survey(workspace, source) for source in sources], len(everyone[key]))
        # A page for some of its sources must not replace the one for all of them.
        part = [] if len(sources) == len(everyone[key]) else sorted(source.name for source in sources)
        path = workspace.file.parent / "exports" / "feedback" / f"{safe_name(' / '.join([key, *part]))}.html"
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, durable=False) as file:
            file.write(content)
        yield path


def _by_provider(sources: list[Source]) -> dict[str, list[Source]]:
    """A source without `provider` stands alone, even where another's provider is spelt like its name."""
    groups = defaultdict(list)
    for source in sources:
        groups[folded(source.provider or "") or f"source: {source.name}"].append(source)
    return dict(groups)
