"""Prints a preview's records: in colour on a terminal, and plain in a pipe."""

import sys
from contextlib import suppress

import click
import msgspec
import orjson
from lxml import etree

from haywain import xml
from haywain.app.inspection.preview import Sample
from haywain.batch import parse_json
from haywain.decoding import decode
from haywain.errors import Unreadable
from haywain.progress import printable
from haywain.record import encode

LINES, WIDTH = 60, 400  # of each document, unless it is to be shown whole


def show(sample: Sample, whole: bool) -> None:
    entry = sample.entry
    click.secho(f"\n=== {printable(entry.id)}", bold=True)
    if sample.raw is not None:
        _document("Source", *indented(sample.raw), whole)
    for repair in (entry.repairs or "").splitlines():
        click.secho(printable(f"Repaired: {repair}"), fg="yellow")
    if entry.reason:
        outcome = "Excluded" if entry.state == "excluded" else "Failed"
        click.secho(printable(f"{outcome} ({entry.reason}): {entry.detail}"), fg="red")
    if sample.record and sample.mods:
        _document("Record", _compact(encode(sample.record)[0]), "json", whole)
        _document("MODS", sample.mods.decode(), "xml", whole)


def _compact(line: bytes) -> str:
    """JSON with a line for each field."""

    def pairs(values: dict[str, object], margin: str) -> str:
        shown = {
            name: f"{{\n{pairs(value, margin * 2)}\n{margin}}}" if isinstance(value, dict) else _json(value)
            for name, value in values.items()
        }
        return ",\n".join(f"{margin}{_json(name)}: {value}" for name, value in shown.items())

    return f"{{\n{pairs(orjson.loads(line), '  ')}\n}}"


def _json(value: object) -> str:
    return msgspec.json.format(orjson.dumps(value), indent=0).decode()


def indented(raw: bytes) -> tuple[str, str]:
    with suppress(Unreadable):
        return orjson.dumps(parse_json(raw), option=orjson.OPT_INDENT_2).decode(), "json"
    with suppress(Unreadable):
        etree.indent(root := xml.read(raw).root)
        return xml.to_bytes(root).decode(), "xml"
    return decode(raw), "text"


def _document(heading: str, text: str, language: str, whole: bool) -> None:
    lines = text.strip().split("\n")
    shown = lines if whole else [line[:WIDTH] + "…" * (len(line) > WIDTH) for line in lines[:LINES]]
    text = "\n".join(map(printable, shown))
    click.secho(f"\n--- {heading}", bold=True)
    if sys.stdout.isatty():
        from rich.console import Console
        from rich.syntax import Syntax

        Console().print(Syntax(text, language, theme="ansi_light", word_wrap=True))
    else:
        click.echo(text)
    if len(shown) < len(lines):
        click.secho(f"… and {len(lines) - len(shown):,} more lines; --id shows one record whole.", dim=True)
