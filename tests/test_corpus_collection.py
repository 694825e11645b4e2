"""The whole corpus, with no mapping config, as one table. `pytest -s` shows the figures.

What a source states is judged from its own bytes, by rules that share no code with the mapping.
"""

import csv
import io
import json
import re
from collections import Counter, defaultdict

import pymarc
from lxml import etree

import haywain
from haywain.app.inspection.stored import ledger_in, stored_item

# For each key: the end of the path at which a source states it, and what the value there must contain.
_DATES = (
    r"date|dates|date(?:issued|created|other)|copyrightdate|issued|created|pubdate|published|updated|navdate"
)
_RIGHTS = r"rights\w*|licen[cs]e\w*|accesscondition|attribution|requiredstatement/value|copyright|540\w"
STATED = {
    "title": (r"title|entry_title|^label|245a", r"\w"),
    "year": (
        rf"{_DATES}|publicationyear|year|date [\w ]+|[\w ]+[ _]date|datum|26[04]c|008date",
        r"(?<!\d)(?!0000|9999)\d{4}(?!\d)|\d\d(?:th|uu|--|\?\?)",
    ),
    "language": (
        r"languages?|languageterm|lang|text language|sprache|langue|041a|008language",
        r"^(?!und|\|\|\||n/a)\w\w",
    ),
    "type": (
        r"type|typeofresource|genre|resourcetype\w*|(?:object|document|resource) type|leadertype",
        r"\w",
    ),
    "rights": (
        _RIGHTS,
        r"creativecommons\.org/(?:lic|pub)|rightsstatements\.|cc[ -]?(?:0|by.*\d\.\d)|attribution.*\d\.\d",
    ),
    "rights or rights_text": (_RIGHTS, r"\w"),
    "url": (
        r"link|identifier|url|uri|homepage/id|related(?:/@id)?|isshownat|\w+_(?:url|link)|856u",
        r"^https?://",
    ),
}
# Parts that describe something other than the work: its copy, its files, its neighbours or the record.
ELSEWHERE = re.compile(
    r"(?:^|/)(?:header|about|relateditem|recordinfo|extension|amdsec|filesec|structmap|metshdr|subject|source|author"
    r"|items|sequences|structures|thumbnail|logo|service|provider|seealso|rendering|partof|within|resources|annotations)/"
    r"|(?:^|(?:homepage|related)/)@?type$|(?:^|/)(?:last_modified|digitization date)"
)
# The record of each names two licences. It must get neither, and does not count as stating one.
CONTRADICTORY = {
    "mets-board-borndigital-mets2.xml",  # CC BY-SA by name, and CC BY by address
    "mods-stanford-parker-manuscript.xml",  # CC BY-NC 4.0 and 3.0
}


def sources_of(corpus):
    def each(kind, pattern, **keys):
        return {
            f"{file.parent.name}-{file.name}": {"type": kind, "path": str(file), **keys}
            for file in corpus.glob(pattern)
        }

    return (
        each("oai", "oai/*.xml")
        | each("rss", "feeds/*.xml")
        | each("iiif", "iiif/*-manifest-*.json")
        | each("xml", "mets/*.xml", records="//*[local-name()='mets']", id="string-length(.)")  # no files
        | each("marc", "marc/*.ma*") | each("marc", "marc/*.mrc*") | each("marc", "apis/hathitrust-*.xml")
        | each("table", "apis/*.csv")
        | each("table", "apis/hathitrust-collection.tsv", id="htid")
        | each("escenic", "escenic/*.xml")
        | each("xml", "mods/*.xml", records="//mods:mods", id="(.//mods:title)[1]")
        | each("xml", "apis/librarycloud-page.xml", records="//mods:mods", id="(.//mods:title)[1]")
        | each("json", "apis/*.json", records="$.content.results[*]", id="$.id")
    )  # fmt: skip


def statements(raw):
    """Each value in a record's source bytes, after its path."""
    if raw[:5].isdigit() and b"\x1e" in raw:
        raw = pymarc.record_to_xml(
            next(pymarc.MARCReader(raw, utf8_handling="replace", hide_utf8_warnings=True))
        )
    if raw.lstrip().startswith(b"{"):
        return in_json(json.loads(raw), "")
    if raw.lstrip().startswith(b"<"):
        return in_xml(etree.fromstring(raw, etree.XMLParser(recover=True)), "")
    text = raw.decode()
    return next(csv.DictReader(io.StringIO(text), delimiter="\t" if "\t" in text else ",")).items()


def in_json(value, path):
    if isinstance(value, list):
        for one in value:
            yield from in_json(one, path)
    elif isinstance(value, dict) and path == "metadata":  # IIIF's pairs
        for _, label in in_json(value.get("label"), ""):
            yield from in_json(value.get("value"), f"{path}/{label.strip(' :')}")
    elif isinstance(value, dict):
        for key, one in value.items():
            if re.fullmatch(r"@value|@?none|(?!id)[a-z]{2}(?:-\w+)?", key):  # the text in one language
                yield from in_json(one, path)
            elif key != "@language":
                yield from in_json(one, f"{path}/{key}".lstrip("/"))
    elif value:
        yield path, str(value)


def in_xml(element, path):
    name, text = element.tag.rpartition("}")[2].rpartition(":")[2], (element.text or "").strip()
    if name == "leader":
        yield "leadertype", element.text[6]
    elif name == "controlfield" and element.get("tag") == "008":
        yield from (("008date", element.text[7:11]), ("008language", element.text[35:38]))
    elif name == "subfield":
        yield element.getparent().get("tag") + element.get("code"), text
    elif name != "link" or element.get("rel", "alternate") == "alternate":
        links = (value for key, value in element.items() if re.search(r"href|uri$|resource", key, re.I))
        yield from ((f"{path}/{name}", one) for one in (text, *links))
    for child in element.iterchildren("*"):
        yield from in_xml(child, f"{path}/{name}")


def stated_in(raw):
    found = defaultdict(list)
    for path, text in statements(raw):
        for key, (name, content) in STATED.items():
            is_there = re.search(rf"(?:^|/)(?:{name})$", path.lower()) and re.search(
                content, text or "", re.I
            )
            if is_there and not ELSEWHERE.search(path.lower()):
                found[key].append(text)
    return found


def filled_in(record):
    lists = {"language": record.languages, "type": record.types}
    values = {"title": record.title, "year": record.date, "rights": record.rights, "url": record.url}
    filled = {key for key, value in lists.items() if value} | {
        key for key, value in values.items() if isinstance(value, str)
    }
    return filled | ({"rights or rights_text"} if "rights" in filled or record.rights_text else set())


def test_what_a_source_states_is_in_the_common_record(workspace, corpus):
    workspace.configure(sources_of(corpus)).run(expect=1)  # some samples are errors or are broken
    records = haywain.read(config=workspace.config, common=True)
    assert len(records) > 700
    stated, missed = Counter(), defaultdict(list)
    for record in records.itertuples():
        with ledger_in(workspace.output / record.source) as ledger:  # source_bytes would read the config anew
            raw = stored_item(ledger, record.id).raw
        for key, texts in stated_in(raw).items():
            if key == "rights" and record.source in CONTRADICTORY:
                assert key not in filled_in(record)
                continue
            stated[key] += 1
            if key not in filled_in(record):
                missed[key].append((record.source, *texts))
    print(f"\n{len(records)} records of {records['source'].nunique()} sources")
    for key in STATED:
        print(f"{key}: {stated[key] - len(missed[key])} of {stated[key]}")
    assert all(stated[key] > 10 for key in STATED)
    assert {key: missed[key] for key in STATED if len(missed[key]) > 0.05 * stated[key]} == {}
