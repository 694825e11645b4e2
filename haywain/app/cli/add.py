from pathlib import Path

import click

from haywain.app.cli import config_option


@click.command("add")
@click.argument("url", metavar="URL_OR_PATH")
@config_option
@click.option("--name", help="The name of the source and its folder; by default the host's or file's.")
@click.option("--set", "sets", multiple=True, metavar="SPEC", help="Only this OAI-PMH set. Can be repeated.")
@click.option("--metadata-prefix", "--format", "prefix", help="OAI-PMH: the format; by default oai_dc.")
@click.option("--dry-run", is_flag=True, help="List all OAI-PMH sets and formats, and write nothing.")
def command(
    url: str, config: Path, name: str | None, sets: tuple[str, ...], prefix: str | None, dry_run: bool
) -> None:
    """Find out what a URL, file or folder is, and add it as a source.

    It may be a source of any type, or a web page that links to a IIIF collection, an OAI-PMH
    repository or a feed. On a terminal, you are asked for the format and the OAI-PMH set.

    \b
    Example:
      haywain add "https://example.org/oai?verb=Identify" --name theses
    """
    from haywain.app.onboarding.adding import add_source

    add_source(config, url, name, {"set": list(sets), "metadata_prefix": [prefix] if prefix else []}, dry_run)
