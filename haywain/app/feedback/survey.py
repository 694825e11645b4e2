"""Gathers what a provider can mend in one source. Of the ledger's own messages, none is passed on."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from msgspec.structs import replace

from haywain.app.inspection.stored import last_problems, ledger_in
from haywain.app.links.answers import links_of
from haywain.app.links.probe import BROKEN, OK
from haywain.config.common import Rules
from haywain.config.reading import read_yaml
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.http.secrets import REDACTED
from haywain.ledger.ledger import Ledger
from haywain.ledger.links import Links
from haywain.metadata.common import Common
from haywain.metadata.rights_agreement import days_to_come
from haywain.verdict import READ_AT, last_summary, standing_causes
from nodes.load.published import common_records

EXAMPLES = 100  # the most that are kept for one issue
COVERED = [
    "title",
    "creators",
    "date",
    "descriptions",
    "subjects",
    "languages",
    "types",
    "rights",
    "url",
    "thumbnail",
]

_BASIC_RULES = Rules(require=["title", "url", "rights or rights_text"])  # for a source that has none
_RULE = re.compile(r"(?:\w+: )?(require|allow|match|forbid|at_most_one) (\w+(?: or \w+)*)")
# Findings that are no gap of the provider's, such as those of keys that the config sets.
_OUR_OWN = re.compile(r"inactive|(?:\w+: )?(?:require|allow|match|forbid|at_most_one) (?:provider|source)")
_PATTERN = re.compile(r" It must (?:not )?match the pattern .*", re.DOTALL)
_SECRET_PARAMETER = re.compile(r"[^&=]*(?:key|token|secret|pass|auth|sig)[^&=]*=([^&{]+)", re.IGNORECASE)
_HELD = ("spoiled", "withheld")
_LOGIN = r"(?<=://)[^/?#\s]*@"
# Their usual advice is to add one, which is no answer to a forbidden value.
_FREE = ("title", "subjects", "descriptions", "creators", "contributors", "publishers", "places")
_SAME_ADVICE = {"dates": "date", "year_from": "date", "year_to": "date", "other_titles": "title"}


class Issue(NamedTuple):
    section: str  # "failures", "gaps", "links", "unchecked" or "repairs"
    heading: str
    advice: str


class Example(NamedTuple):
    source: str
    id: str
    title: str | None
    url: str | None
    detail: str


@dataclass
class Affected:
    count: int = 0  # of records
    examples: list[Example] = field(default_factory=list)


@cache
def advice() -> dict[str, dict[str, Any]]:
    return dict(read_yaml(Path(__file__).with_name("advice.yaml")))


class Survey:
    def __init__(self, workspace: Workspace, source: Source) -> None:
        folder = workspace.output / source.name
        self.source, last = source, last_summary(folder)
        self.issues: dict[Issue, Affected] = {}
        self.counts: Counter[str] = Counter()  # by section, and "records", "withheld", "all links", "asked"
        self.filled: Counter[str] = Counter()  # records, by key
        self.last_checked = 0.0
        self._private = _private_text(workspace, source)
        with ledger_in(folder) as ledger:
            self._read_links(ledger, self._read_records(ledger))
            self._read_repairs(ledger)
            self._read_failures(ledger, folder)
            self.read_at: float | None = ledger.note(READ_AT)
            self.is_complete = bool(last and last.status == "complete" and not standing_causes(last, ledger))

    def _read_records(self, ledger: Ledger) -> Iterator[Common]:
        source = self.source if self.source.rules else replace(self.source, rules=_BASIC_RULES)
        for record, findings, unplaced, is_withheld in common_records(ledger, source):
            self.filled.update(key for key in COVERED if getattr(record, key))
            gaps = dict(_gap(one.rule, one.detail) for one in findings if not _OUR_OWN.fullmatch(one.rule))
            self.counts["withheld"] += is_withheld and self.source.withholds and bool(gaps)
            gaps |= {
                _not_understood(key): f"It has “{value}”."
                for key, value in unplaced
                if not (key == "rights" and days_to_come(value))
            }
            self.counts.update(records=1, gaps=bool(gaps))
            for issue, detail in gaps.items():
                self._add(issue, record.id, record.title, record.url, detail)
            yield record

    def _read_links(self, ledger: Ledger, records: Iterator[Common]) -> None:
        for record, kind, url, answer in chain.from_iterable(links_of(Links(ledger), records)):
            if REDACTED in url:  # it is not the link that they gave
                continue
            self.counts.update({"all links": 1, "asked": bool(answer)})
            self.last_checked = max(self.last_checked, answer.checked if answer else 0)
            if answer and answer.result != OK:
                section = "links" if answer.result in BROKEN else "unchecked"
                what, remedy = advice()["links"][answer.result]
                issue = Issue(section, f"{'Thumbnails' if kind == 'thumbnail' else 'Pages'} {what}", remedy)
                status = f" (HTTP {answer.status})" if (answer.status or 0) >= 400 else ""
                self.counts[section] += 1
                self._add(issue, record.id, record.title, url, url + status)

    def _read_repairs(self, ledger: Ledger) -> None:
        for entries in ledger.select.with_repairs().live():
            records = ledger.records(entries)
            for entry in entries:
                record, notes = records[entry.id], entry.repairs or ""
                found = [words for sign, words in advice()["repairs"].items() if sign in notes]
                self.counts["repairs"] += bool(found)
                for words in found:
                    self._add(Issue("repairs", *words), entry.id, record.title, record.url)

    def _read_failures(self, ledger: Ledger, folder: Path) -> None:
        """The run's problems, and changes that the guard holds. Exclusions would tell of the filters."""
        entries = chain.from_iterable(ledger.select.with_problems())
        found = chain(
            ((one.id, one.reason) for one in entries if one.state != "excluded"),
            ((one.id, one.reason) for one in last_problems(folder) if one.state == "failed"),
            ((one.id, risk) for risk in _HELD for one in chain.from_iterable(ledger.select.held(risk))),
        )
        told = set()
        for id, reason in found:
            if id not in told and (words := advice()["failures"].get(reason or "")):
                told.add(id)
                self.counts["failures"] += 1
                self._add(Issue("failures", *words), id, None, None)

    def _add(self, issue: Issue, id: str, title: str | None, url: str | None, detail: str = "") -> None:
        affected = self.issues.setdefault(issue, Affected())
        affected.count += 1
        if affected.count <= EXAMPLES:
            id, title, url, detail = (self._private.sub("", one or "") for one in (id, title, url, detail))
            affected.examples.append(Example(self.source.name, id, title, url, detail))


def _gap(rule: str, detail: str) -> tuple[Issue, str]:
    """Rule sets that ask for the same thing give one issue."""
    if not (parts := _RULE.fullmatch(rule)):  # a transform's finding, in its author's words
        return Issue("gaps", rule[:1].upper() + rule[1:], "Correct what is noted beside each record."), detail
    names, remedies = zip(*map(_about, parts[2].split(" or ")), strict=True)
    if parts[1] == "require":
        return Issue("gaps", f"No {' or '.join(names)}", remedies[0]), detail.partition(".")[2].strip()
    remedy = (
        "Check it, and correct it if it is wrong."
        if parts[1] == "forbid" and parts[2] in _FREE
        else remedies[0]
    )
    heading = f"The {names[0]} is not one that we can accept"
    return Issue("gaps", heading, remedy), _PATTERN.sub("", detail)


def _not_understood(key: str) -> Issue:
    name, remedy = _about(key)
    return Issue("gaps", f"The {name.removeprefix('standard ')} could not be interpreted", remedy)


def _about(key: str) -> list[str]:
    words: list[str] | None = advice()["keys"].get(_SAME_ADVICE.get(key, key))
    return words or [key.removesuffix("s"), "Add or correct it in each of these records."]


def _private_text(workspace: Workspace, source: Source) -> re.Pattern[str]:
    """Our paths and the keys in the source's addresses, of which ids and links are made, and any login."""
    folders = [workspace.file.parent]
    if source.path:
        path = workspace.path(source.path)
        folders.append(path if path.is_dir() else path.parent)
    folders = [one for folder in folders for one in (folder, folder.resolve()) if one.name]
    paths = sorted(
        {f"{text}/" for one in folders for text in (one.as_uri(), str(one))}, key=len, reverse=True
    )
    keys = [key for url in source.url for key in _SECRET_PARAMETER.findall(urlsplit(url).query)]
    starts = [f"^{re.escape(str(Path(source.path)))}/"] if source.path else []
    signs = [_LOGIN, *map(re.escape, paths), *starts, *(rf"(?<==){re.escape(key)}\b" for key in keys)]
    return re.compile("|".join(signs))
