"""Adds an entry to the text of sources.yaml, and leaves every other character as it is."""

import json
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock

from haywain.config.reading import read_yaml
from haywain.config.source import Source
from haywain.config.workspace import load_workspace, read_workspace
from haywain.errors import ConfigError
from haywain.files import replacing, safe_name


def entry_text(name: str, keys: dict[str, Any], indent: int = 2) -> str:
    return _dump({name: keys}, indent=indent)


def add_entry(config: Path, name: str, keys: dict[str, Any]) -> None:
    before: dict[str, Source] = {}

    def edit(text: str) -> str:
        before.update(load_workspace(config).sources)
        check_free(name, list(before))
        return with_entry(text, name, keys)

    def is_right(after: dict[str, Source]) -> bool:
        return bool(after.pop(name, None)) and after == before

    edit_config(config, edit, is_right, f"Add this yourself:\n{entry_text(name, keys)}")


def edit_config(
    config: Path,
    edit: Callable[[str], str],
    is_right: Callable[[dict[str, Source]], bool],
    remedy: str,
    part: Path | None = None,
) -> None:
    """Edits the config, or `part` of it. The file is replaced only by one that gives the right sources."""
    part = part or config.absolute()
    file, refusal = part.resolve(), f"{part.name} has a layout that Haywain cannot edit safely. {remedy}"
    with FileLock(Path(tempfile.gettempdir(), f"haywain-{safe_name(str(file))}.lock")):
        data = file.read_bytes()
        encoding = yaml.reader.Reader(data).encoding or "utf-8"
        edited = edit(data.decode(encoding)).encode(encoding)
        with tempfile.TemporaryDirectory() as folder:
            (trial := Path(folder, config.name)).write_bytes(edited)
            try:
                read_yaml(trial)
            except ConfigError:
                raise ConfigError(refusal) from None
            if not is_right({one.name: one for one in read_workspace(config, {part: trial}).select(())}):
                raise ConfigError(refusal)
        with replacing(file) as draft:
            shutil.copymode(file, draft.name)
            draft.write(edited)


def check_free(name: str, taken: list[str]) -> None:
    if name.lower() in map(str.lower, taken):
        raise ConfigError(f"There is a source named '{name}' already; choose another name.")


def with_entry(text: str, name: str, keys: dict[str, Any]) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    root = yaml.compose(text, yaml.SafeLoader)
    if not isinstance(root, yaml.MappingNode):  # nothing but comments
        return _with_lines(text, len(text), entry_text("sources", {name: keys}), 0, newline)
    pairs = [(key, value) for key, value in root.value if str(key.value).lower() == "sources"]
    if not pairs:
        return appended(text, root, "sources", {name: keys}, newline)
    ((key, sources),) = pairs
    if isinstance(sources, yaml.MappingNode) and (sources.value or root.flow_style):
        return appended(text, sources, name, keys, newline)
    start, end = sources.start_mark.index, sources.end_mark.index
    if root.flow_style:
        return f"{text[:start]} {_flow(name, keys)}{text[end:]}"
    # The {} or null is replaced by a block, which goes below any examples that are commented out.
    head = text[:start].rstrip(" ")
    below = re.match(r".*\n?(?:[ \t]+#.*\n?)*", text[end:])
    place = len(head) + (below.end() if below else 0)
    return _with_lines(head + text[end:], place, entry_text(name, keys), key.start_mark.column + 2, newline)


def appended(text: str, mapping: Any, name: str, value: Any, newline: str) -> str:
    if mapping.flow_style:
        place = mapping.value[-1][1].end_mark.index if mapping.value else mapping.end_mark.index - 1
        pair = _flow(name, value)[1:-1]
        return f"{text[:place]}{', ' if mapping.value else ''}{pair}{text[place:]}"
    # The mapping ends where the next key starts. Comments just above that, unless indented, are that key's.
    lines = text[: mapping.end_mark.index].splitlines(keepends=True)
    while not lines[-1].strip() or lines[-1].startswith("#"):
        lines.pop()
    margin = mapping.value[0][0].start_mark.column
    entry = entry_text(name, value, margin or 2)
    return _with_lines(text, sum(map(len, lines)), entry, margin, newline)


def _flow(name: str, value: Any) -> str:
    """In double quotes, so that a file that is JSON stays so."""
    return _dump({name: value}, default_flow_style=True, default_style='"').strip()


def _dump(value: Any, **style: Any) -> str:
    plain = json.dumps(value, ensure_ascii=False).isprintable()  # YAML takes U+0085 for a line break
    return str(yaml.safe_dump(value, allow_unicode=plain, sort_keys=False, width=10**6, **style))


def _with_lines(text: str, place: int, lines: str, margin: int, newline: str) -> str:
    head = text[:place]
    if head.lstrip("\ufeff") and not head.endswith("\n"):
        head += newline
    return head + "".join(f"{' ' * margin}{line}{newline}" for line in lines.split("\n")[:-1]) + text[place:]
