"""The dialogue of `haywain add`."""

import os
import re
import sys
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import click

from haywain import plugins
from haywain.app.inspection.preview import preview
from haywain.app.onboarding.detection import detect, detect_path, read_address
from haywain.app.onboarding.editing import add_entry, check_free, entry_text
from haywain.app.onboarding.new_workspace import start_workspace
from haywain.config.connection import Connection
from haywain.config.reading import choose, convert, keys_of, read_yaml, section
from haywain.config.workspace import Workspace, load_workspace
from haywain.errors import ConfigError
from haywain.pipeline import Offer
from haywain.progress import printable
from nodes.extract.settings import DocumentSource

SHOWN = 3  # records
LISTED = 40  # the most values that are listed for a key


def add_source(config: Path, url: str, name: str | None, given: dict[str, list[str]], dry_run: bool) -> None:
    """`given` holds the values that were chosen on the command line, by key."""
    path = Path(url2pathname(url.removeprefix("file://")) if url.startswith("file://") else url).expanduser()
    address = None if url.strip() and os.path.exists(path) else read_address(url)  # noqa: PTH110 (never raises)
    workspace = load_workspace(config) if config.exists() else Workspace(config.absolute(), {}, {})
    name = name or _name_for(
        (urlsplit(address.url).hostname or "") if address else path.resolve().name.partition(".")[0],
        workspace,
    )
    check_free(name, list(workspace.sources))
    offer, *others = (
        detect(workspace, _defaults(config), address, name) if address else [detect_path(workspace, path)]
    )
    click.echo(printable(f"Found {offer.what}"))
    for other in others:
        click.echo(printable(f"The page also leads to {other.what} ({other.keys['url']})"))
    for key, values in offer.choices.items():
        _list(key, values, None if dry_run else LISTED)
    keys = _chosen_keys(offer, given, ask=not dry_run and sys.stdin.isatty() and sys.stdout.isatty())
    if not dry_run:
        if not config.exists():
            start_workspace(config)
        add_entry(config, name, keys)
    click.echo(f"\n{'Would add' if dry_run else 'Added'} to {config}:\n")
    for line in entry_text(name, keys).splitlines():
        click.echo(f"  {line}")
    if variable := keys.get("password_env"):
        click.echo(f"\nThe password is not stored. Set the environment variable {variable} to it.")
    for key, variable in keys.get("query_env", {}).items():
        click.echo(f"\nThe value of {key} is not stored. Set the environment variable {variable} to it.")
    _show_first_records(workspace, _defaults(config), name, keys)
    if not dry_run:
        word = f'"{name}"' if " " in name else name
        click.echo(f"\nNext: `haywain preview {word}`, then `haywain run {word}`.")


def _defaults(config: Path) -> dict[str, Any]:
    top = _lower(read_yaml(config)) if config.exists() else {}
    return _lower(top.get("defaults"))


def _lower(mapping: Any) -> dict[str, Any]:
    return {key.lower(): value for key, value in section(mapping, "").items()}


def _show_first_records(
    workspace: Workspace, defaults: dict[str, Any], name: str, keys: dict[str, Any]
) -> None:
    """Where the keys are a proposal, this shows whether they are right."""
    settings = plugins.load("pipelines", keys["type"]).settings
    if not issubclass(settings, DocumentSource):
        return
    source = convert(
        {key: defaults[key] for key in keys_of(Connection) if key in defaults} | keys, settings, name
    )
    source.name = name
    found = preview(workspace, source, SHOWN, None, offline=False)
    click.echo("\nThe first records:\n" if found.samples else "")
    for entry, record in ((sample.entry, sample.record) for sample in found.samples):
        parts = [record.title or "(no title)", record.date, record.url] if record else [entry.detail]
        click.echo(printable(f"  {entry.id}: {' | '.join(part[:100] for part in parts if part)}"))
    if untitled := next((one.record for one in found.samples if one.record and not one.record.title), None):
        fields = ", ".join(list(untitled.fields)[:12])
        click.echo(
            printable(f"\nName the field with the title, as in `mods: {{FIELD: title}}`. There are: {fields}")
        )
    for cause in found.causes[:1]:
        click.echo(printable(f"\nThe entry needs correcting: {cause}"))


def _name_for(host_or_file: str, workspace: Workspace) -> str:
    stem = re.sub(r"\W+", "-", host_or_file.lower().removeprefix("www.")).strip("-")[:60] or "source"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name not in map(str.lower, workspace.sources))


def _list(key: str, values: dict[str, str], most: int | None) -> None:
    if values:
        click.echo(f"\nOn offer for `{key}`:")
    shown = list(values)[:most]
    width = min(40, max(map(len, shown), default=0))
    for value in shown:
        click.echo(printable(f"  {value:{width}}  {values[value][:100]}".rstrip()))
    if len(values) > len(shown):
        click.echo(f"  and {len(values) - len(shown):,} more; --dry-run lists them all")


def _chosen_keys(offer: Offer, given: dict[str, list[str]], ask: bool) -> dict[str, Any]:
    keys = dict(offer.keys)
    for key, words in given.items():
        if words and key not in offer.choices:
            raise ConfigError(f"A source of type {keys['type']} has no `{key}`; leave that option out.")
    for key, values in offer.choices.items():
        found = keys.get(key, [])
        words = given.get(key) or ([found] if isinstance(found, str) else found)
        if ask and not given.get(key) and len(values) > len(words):
            words = _ask(key, words, values)
        # An empty list may mean that its request failed, so then any value is accepted.
        words = [choose(word, values, f"The provider has no {key}") if values else word for word in words]
        keys[key] = words[0] if len(words) == 1 else words
    return {key: value for key, value in keys.items() if value}


def _ask(key: str, default: list[str], values: dict[str, str]) -> list[str]:
    while True:
        question = f"\nWhich {key}?" + ("" if default else " (Enter for all)")
        answer = click.prompt(
            question,
            default="",
            show_default=False,
            prompt_suffix=f" [{', '.join(default)}] " if default else " ",
        ).strip()
        try:
            return [choose(answer, values, f"There is no {key}")] if answer else default
        except ConfigError as error:
            click.echo(printable(str(error)))
