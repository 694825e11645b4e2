import gc
import sys
from pathlib import Path

import click

from haywain.app.cli import config_option, sources_argument


@click.command("verify")
@sources_argument
@config_option
@click.option("--repair", is_flag=True, help="Mend what there are good bytes for.")
def command(sources: tuple[str, ...], config: Path, repair: bool) -> None:
    """Compare exports and repositories with the ledger, checksums included.

    It names each difference, and exits with 1 if there is any. A repair never overwrites what someone has
    changed or deleted in a repository of objects. A search index is only a copy, and is put right.

    \b
    Example:
      haywain verify theses --repair
    """
    gc.set_threshold(200_000)  # start-up is all that this takes beyond hashing, and imports leave no garbage
    from haywain.app.preservation.verify import verify_source
    from haywain.config.workspace import load_workspace

    gc.freeze()  # or the exit would look through every module for cycles
    workspace = load_workspace(config, needed=sources)
    results = [verify_source(workspace, source, repair, click.echo) for source in workspace.select(sources)]
    sys.exit(0 if all(results) else 1)
