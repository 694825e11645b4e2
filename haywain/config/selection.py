"""Chooses sources by name, glob and tag, for every command and Python function."""

from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from unicodedata import normalize

from haywain.config.reading import choose
from haywain.errors import ConfigError


class Tag(str):
    """A tag, in a list that otherwise holds names and globs."""


def choose_sources(
    typed: Iterable[str], tags_of: Mapping[str, Collection[str] | None], file: str
) -> list[str]:
    """The sources that match any name or glob and have any of the tags. Letter case is ignored.

    Every name, glob and tag must lead to a source. The tags of a faulty entry are None, which matches any
    tag: otherwise a misspelt `tags` key would leave its source out without a word.
    """
    typed = list(typed)
    known = {folded(tag) for tags in tags_of.values() for tag in tags or ()}
    wanted = {folded(tag) for tag in typed if isinstance(tag, Tag)}
    for tag in sorted(wanted) if None not in tags_of.values() else ():
        choose(tag, known, f"No source in {file} has the tag")
    tagged = {
        name
        for name, tags in tags_of.items()
        if not wanted or tags is None or wanted.intersection(map(folded, tags))
    }
    chosen = []
    for pattern in (word for word in typed if not isinstance(word, Tag)):
        if not is_glob(pattern):
            names = [choose(pattern, tags_of, f"{file} has no source")]
        elif not (names := [name for name in tags_of if fnmatchcase(folded(name), folded(pattern))]):
            raise ConfigError(f"No source in {file} matches '{pattern}'; `haywain status` lists them all.")
        if tagged.isdisjoint(names):
            either = " or ".join(f"'{tag}'" for tag in sorted(wanted))
            raise ConfigError(
                f"No source that matches '{pattern}' has the tag {either}; give only one of them."
            )
        chosen += names
    return [name for name in dict.fromkeys(chosen or tags_of) if name in tagged]


def folded(label: str) -> str:
    """Equal for labels that differ only in letter case, spaces, or how an accent is encoded."""
    return " ".join(normalize("NFKC", label).lower().split())


def is_glob(word: str) -> bool:
    return any(sign in word for sign in "*?[")


def is_named(source: str, typed: Iterable[str]) -> bool:
    """Whether it was chosen by its own name, and not only by a glob or a tag."""
    return any(word.lower() == source.lower() and not isinstance(word, Tag) for word in typed)
