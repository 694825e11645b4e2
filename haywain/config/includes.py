"""The files that make up a config: sources.yaml, and those that it names under `include:`."""

import glob
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from haywain.config.reading import known_keys, line_of, read_yaml, resolve
from haywain.config.selection import is_glob
from haywain.errors import ConfigError, Faults
from haywain.files import file_signature

# In output/SOURCE/: the included file that defined the source when it last ran.
DEFINED_IN = ".defined-in"

_SECTIONS = ["include", "defaults", "repositories", "push", "publish", "sources"]
_MAIN_ONLY = ["include", "push", "publish"]
_ENTRY = re.compile(r", (source|repository) '")
_SECTION_OF = {"source": "sources", "repository": "repositories"}


@dataclass
class ConfigFile:
    path: Path
    name: str  # for messages: relative to the main file's folder
    content: Any
    sections: dict[str, Any]
    main: "ConfigFile | None" = None  # the file that includes it
    signatures: list[Any] = field(default_factory=list)  # in the main file: of each file, before it was read

    def locate(self, fault: str) -> str:
        """Adds the line to a fault that starts with this file's name, from the keys that it quotes."""
        if not (fault.startswith(self.name) and (rest := fault.removeprefix(self.name))[:1] in ",:"):
            return fault
        keys = re.findall(r"'([^']*)'", rest)
        if entry := _ENTRY.match(rest):
            keys.insert(0, _SECTION_OF[entry[1]])
        line, depth = line_of(self.content, keys)
        if keys[:1] == ["sources"] and depth == 2:  # not a key of the entry, so it may be inherited
            for file in filter(None, [self, self.main]):
                inherited, depth = line_of(file.content, ["defaults", *keys[2:]])
                if depth > 1 and rest.startswith(f", source '{keys[1]}', key "):
                    return f"{file.name}, line {inherited}{rest}"
        return f"{self.name}, line {line}{rest}" if line else fault

    @contextmanager
    def locating(self, faults: Faults) -> Iterator[Faults]:
        """Adds to `faults`, with their lines, those that are raised or put into the list that it yields."""
        with (own := Faults()).collect():
            yield own
        faults += map(self.locate, own)


def read_files(path: Path, faults: Faults, drafts: Mapping[Path, Path]) -> list[ConfigFile]:
    """The main file first. `drafts` holds, by path, edited copies to read in place of the files."""
    before = _signature(path)
    main = _read(path, path.name, None, faults, drafts)
    main.signatures.append(before)
    files = {path.resolve(): main}
    for pattern in _patterns(main):
        with faults.collect():
            for found in _matches(main, pattern):
                main.signatures.append(_signature(found))
                with faults.collect():
                    if found.resolve() not in files:
                        name = os.path.relpath(found, path.parent)
                        files[found.resolve()] = _read(found, name, main, faults, drafts)
    return list(files.values())


def signatures(main: ConfigFile) -> list[Any]:
    """Changes when a file of the config is edited, added or removed. It reads none of them."""
    paths = [main.path]
    for pattern in _patterns(main):
        with suppress(ConfigError):
            paths += _matches(main, pattern)
    return list(map(_signature, paths))


def _signature(path: Path) -> Any:
    return path, file_signature(path, with_ctime=True)


def _read(
    path: Path, name: str, main: ConfigFile | None, faults: Faults, drafts: Mapping[Path, Path]
) -> ConfigFile:
    file = ConfigFile(path, name, read_yaml(drafts.get(path, path)), {}, main)
    with file.locating(faults) as own:
        file.sections = known_keys(file.content, name, _SECTIONS, own)
        if main and file.content is None:  # as a failed copy leaves it
            own.append(
                f"{name} is empty; restore it or, to give up its sources, write `sources: {{}}` in it."
            )
        for key in _MAIN_ONLY:
            if main and key in file.sections:
                own.append(f"{name}: '{key}' works only in {main.name}; move it there.")
    return file


def _patterns(main: ConfigFile) -> list[Any]:
    given = main.sections.get("include") or []
    return given if isinstance(given, list) else [given]


def _matches(main: ConfigFile, pattern: Any) -> list[Path]:
    if not isinstance(pattern, str):
        problem = "it takes a list of files or globs, such as [sources.d/*.yaml]"
    elif (path := resolve(main.path.parent, pattern)).is_dir():
        problem = f"{pattern} is a folder; name its files, as in {Path(pattern, '*.yaml')}"
    elif path.exists():
        return [path]
    elif found := glob.glob(_absolute(main, pattern), recursive=True):  # noqa: PTH207 (it skips hidden files)
        return sorted(map(Path, found))
    else:
        missing = f"no file matches {pattern}" if is_glob(pattern) else f"{path} does not exist"
        problem = f"{missing}; put the file back, or take it out of the list"
    raise ConfigError(main.locate(f"{main.name}, 'include': {problem}."))


def _absolute(main: ConfigFile, pattern: str) -> str:
    return os.path.normpath(resolve(Path(glob.escape(str(main.path.parent))), pattern))


def note_where_defined(folder: Path, file: ConfigFile | None) -> None:
    note, name = folder / DEFINED_IN, os.fsencode(file.name) if file and file.main else None
    if not name:
        note.unlink(missing_ok=True)
    elif not note.exists() or note.read_bytes() != name:
        note.write_bytes(name)


def vanished_sources(files: list[ConfigFile], output: Path, known: Collection[str]) -> Iterator[str]:
    """A fault for each harvested source that has gone from an included file, as by a failed copy."""
    main, read = files[0], {file.name: file for file in files[1:]}
    globs = [_absolute(main, one) for one in _patterns(main) if isinstance(one, str) and is_glob(one)]
    for note in sorted(output.glob(f"*/{DEFINED_IN}")) if read else ():
        if (source := note.parent.name) in known:
            continue
        with suppress(OSError):  # a run is just taking it away
            name = os.fsdecode(note.read_bytes())
            path = os.path.normpath(main.path.parent / name)
            if name in read and read[name].sections.get("sources") != {}:
                yield (
                    f"{name} no longer has the source {source}. Put it back or, to give it up, delete "
                    f"{output.name}/{source}/{DEFINED_IN}. If it has a new name, run `haywain rename`."
                )
            elif name not in read and any(fnmatch(path, one.replace("**/", "*")) for one in globs):
                yield main.locate(
                    f"{main.name}, 'include': {name} has gone, and with it the source {source}. Put the "
                    f"file back or, to give the source up, make it again with `sources: {{}}` in it."
                )
