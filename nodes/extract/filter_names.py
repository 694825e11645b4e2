"""Whether the names that a filter in `records` asks for are in the source. A misspelt one could publish."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any

from haywain import jsonpaths, xml, xpaths
from haywain.batch import Batch
from haywain.errors import Refused
from haywain.field_names import near_spelling
from haywain.run import Run

_NOTE = "filter names"  # the selector, and whether each of its names has been met in any run


class Misspelt(Refused):
    pass


class FilterNames:
    def __init__(self, run: Run[Any]) -> None:
        self._run, self._selector = run, getattr(run.source, "records", None)
        selector, met = run.ledger.note(_NOTE, [None, {}])
        self._noted: dict[str, bool] = met if selector == self._selector else {}
        self._met = dict(self._noted)
        self._unlike = set[str]()  # the source's names that have been compared with those that are missing

    def check(self, content: Any) -> None:
        """Raises Misspelt if it has nearly the name that is asked for, and nothing has had that one."""
        asked, others = asked_for(self._selector, content), set[str]()
        if not (missing := {name for name in asked if not self._met.setdefault(name, False)}):
            return
        for name in names_in(content, with_nulls=True):
            others.add(name)
            if name in missing:
                self._met[name] = True
                missing.remove(name)
                if not missing:
                    return
        new = {name.lstrip("@"): name for name in sorted(others - asked - self._unlike)}
        for name in sorted(missing):
            if meant := near_spelling(name, frozenset(new)):
                if not self._run.options.accept_deletions:
                    raise Misspelt(
                        f"has no '{name}', by which `records` filters, but has '{new.get(meant, meant)}'; "
                        "correct that key or, if it is right, "
                        f"run `haywain run {self._run.source.name} --accept-deletions`"
                    )
                self._met[name] = True
        self._unlike.update(new.values())

    def finish(self) -> Iterator[Batch]:
        if not self._run.result.causes:
            self._run.result.messages += [
                f"No record has the field '{name}' by which `records` filters; check its spelling."
                for name, is_met in sorted(self._met.items())
                if not is_met
            ]
        if self._met != self._noted:
            yield Batch(notes={_NOTE: [self._selector, self._met]})


def asked_for(selector: str | None, content: Any) -> frozenset[str]:
    """The names in its filters. `content` tells which language it is in."""
    return _asked_for(selector or "", isinstance(content, xml.Element))


@cache
def _asked_for(selector: str, is_xml: bool) -> frozenset[str]:
    paths = xpaths if is_xml else jsonpaths
    whole = paths.without_filters(selector)
    return frozenset(Counter(paths.names_in(selector)) - Counter(paths.names_in(whole)))


def names_in(content: Any, *, with_nulls: bool = False) -> Iterator[str]:
    """At any depth of an element or a JSON value. An attribute's starts with `@`."""
    if isinstance(content, xml.Element):
        for one in content.iter("*"):
            yield xml.local_name(one)
            yield from (f"@{xml.LOCAL_NAMES[name]}" for name in one.attrib)
        return
    waiting = [content]
    while waiting:
        if isinstance(value := waiting.pop(), dict):
            yield from (name for name, one in value.items() if with_nulls or one is not None)
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value
