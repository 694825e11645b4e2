"""Each verb and error of OAI-PMH 2.0."""

import shutil
import signal

import pytest
import requests
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.publish import OAI, PUBLISHER, error_of, titles_in
from tests.support.workspace import PROJECT

A = "oai:hub.example.org:s:a"
LIST = "verb=ListRecords&metadataPrefix=oai_dc"
ERRORS = {
    "badVerb": ["", "verb=identify", "verb=Identify&verb=Identify", "verb=_find", "verb=%00%ff"],
    "badArgument": [
        *("verb=Identify&x=1", "verb=Identify&%00=<", "verb=ListRecords", f"verb=GetRecord&identifier={A}"),
        *(f"{LIST}&metadataPrefix=oai_dc", f"{LIST}&resumptionToken=x", f"{LIST}&set=", f"{LIST}&set=a+b"),
        *(f"{LIST}&from={date}" for date in ("2020", "2020-02-30", "2020-01-01T00:00:00", "٢٠٢٠-01-01")),
        f"{LIST}&from=2020-01-01&until=2021-01-01T00:00:00Z",
        f"{LIST}&from=2021-01-01&until=2020-01-01",
        *(f"verb=ListMetadataFormats&identifier={one}" for one in ("%25zz", "a%01", "")),
    ],
    "badResumptionToken": [
        f"verb={verb}&resumptionToken={token}"
        for verb in ("ListSets", "ListRecords", "ListIdentifiers")
        for token in ("junk", "", "%C3%A9%3C%22%00")
    ],
    "cannotDisseminateFormat": [
        "verb=ListIdentifiers&metadataPrefix=marc",
        f"verb=GetRecord&identifier={A}&metadataPrefix=marc",
    ],
    "idDoesNotExist": [
        f"verb=GetRecord&identifier={A}x&metadataPrefix=mods",
        "verb=ListMetadataFormats&identifier=invalid%22id",
    ],
    "noRecordsMatch": [f"{LIST}&{more}" for more in ("set=t", "from=9999-12-31", "until=0001-01-01")],
    "noMetadataFormats": ["verb=ListMetadataFormats&identifier=oai:hub.example.org:s:c"],
}


def texts(root, name):
    return [element.text for element in root.iter(f"{{*}}{name}")]


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_each_verb_and_error(archive, hub, method):
    assert error_of(hub.ask("ListSets", method=method)) == "noSetHierarchy"
    archive.publish(s={"description": "Maps & <charts>", "provider": "Example Library"})
    fields = {"creator": ["Ann"], "rights": ["https://creativecommons.org/licenses/by/4.0"]}
    archive.set("a", "A <&> ]]> صور", url="https://example.org/a?x&y", date="1900", fields=fields)
    archive.run()
    archive.delete("c")
    archive.run()
    for code, queries in ERRORS.items():
        for query in queries:
            root = hub.ask(query=query, method=method)
            assert error_of(root) == code, query
            assert bool(root.find(f"{OAI}request").attrib) == (code not in ("badVerb", "badArgument"))

    about = {one.tag.removeprefix(OAI): one.text for one in hub.ask("Identify", method=method)[2]}
    assert [about["repositoryName"], about["baseURL"]] == ["AT&T hub", hub.url]
    assert about["deletedRecord"] == "persistent"
    for one in ({}, {"identifier": A}):
        assert texts(hub.ask("ListMetadataFormats", method=method, **one), "metadataPrefix") == [
            "oai_dc",
            "mods",
        ]
    sets = hub.ask("ListSets", method=method)
    assert (texts(sets, "setSpec"), texts(sets, "description")) == (["s"], ["Maps & <charts>"])
    dc, mods = (
        hub.ask("GetRecord", method=method, identifier=A, metadataPrefix=one) for one in ("oai_dc", "mods")
    )
    assert texts(dc, "title") == texts(mods, "title") == ["A <&> ]]> صور"]
    assert texts(dc, "identifier") == [A, "https://example.org/a?x&y"] and texts(mods, "namePart") == ["Ann"]
    assert texts(dc, "rights") == ["http://creativecommons.org/licenses/by/4.0/"]
    assert about["earliestDatestamp"] <= texts(dc, "datestamp")[0] <= hub.now()
    for prefix in ("oai_dc", "mods"):
        assert hub.titles(metadataPrefix=prefix, method=method) == {
            "s:a": "A <&> ]]> صور",
            "s:b": "B",
            "s:c": None,
        }
    pages = list(hub.pages("ListIdentifiers", method=method))
    assert [one.get("status") for page in pages for one in page.iter(f"{OAI}header")] == [
        None,
        None,
        "deleted",
    ]
    counts = [dict(page.find(f".//{OAI}resumptionToken").attrib) for page in pages]
    assert counts == [{"completeListSize": "3", "cursor": cursor} for cursor in "02"]


def test_from_and_until_include_their_second_or_day(archive, hub):
    archive.run()
    hub.next_second()
    archive.set("a", "A2")
    archive.run()
    stamps = [stamp for page in hub.pages() for stamp in texts(page, "datestamp")]
    early, late = stamps[0], stamps[-1]
    assert hub.titles(until=early).keys() == {"s:b", "s:c"}
    assert hub.titles(since=late, until=late) == {"s:a": "A2"}
    assert len(hub.titles(since=early[:10], until=late[:10])) == 3


def test_any_id_and_source_name_can_be_listed_and_asked_for(archive, hub):
    ids = ["a b", "a%20b", "a&b<c>#d", "oai:x:[1]?q=1+2", "地図", "x" * 5000]
    archive.records = {id: {"title": id} for id in ids}
    archive.publish(**{"Old maps": {}, "地図": {}})
    archive.run()
    for spec in (specs := texts(hub.ask("ListSets"), "setSpec")):
        titles = hub.titles(set=spec)
        assert sorted(titles.values()) == sorted(ids)
        for name, title in titles.items():
            found = hub.ask("GetRecord", identifier=f"oai:hub.example.org:{name}", metadataPrefix="oai_dc")
            assert list(titles_in(found)) == [(name, title)]
    assert len(specs) == 2 and len(hub.titles()) == 12


def test_mods_with_a_prefix_or_the_same_ids_stays_valid_in_a_list(archive, hub):
    mods = """<m:mods xmlns:m="http://www.loc.gov/mods/v3">
        <m:note ID="n">First</m:note>
        <m:note IDREF="n">Its ID="n"</m:note><m:extension><plain xml:id="p"/></m:extension></m:mods>"""
    for id in "ab":
        archive.set(
            id,
            structure=mods,
            fields={"note": ["First", 'Its ID="n"'], "note_id": ["n"], "note_idref": ["n"]},
        )
    archive.run()
    page = next(hub.pages(metadataPrefix="mods"))
    ids = page.xpath("//@ID")
    assert len(set(ids)) == 2 and page.xpath("//@IDREF") == ids
    assert 'Its ID="n"' in texts(page, "note") and len(page.findall(".//plain")) == 2


def test_every_example_is_valid_in_both_formats(workspace, hub):
    shutil.copytree(PROJECT / "examples", workspace.folder / "examples")
    config = yaml.safe_load((PROJECT / "sources.yaml").read_text())
    sources = {name: keys | {"publish": True} for name, keys in config["sources"].items()}
    workspace.configure(sources, publish=PUBLISHER).run()
    for prefix in ("oai_dc", "mods"):
        assert len(hub.titles(metadataPrefix=prefix)) == sum(len(workspace.records(name)) for name in sources)


def test_a_token_survives_a_kill_and_no_altered_one_is_taken(archive, hub):
    archive.run()
    (token,) = texts(next(hub.pages()), "resumptionToken")
    hub.stop(signal.SIGKILL)
    hub.start()
    assert list(titles_in(hub.ask("ListRecords", resumptionToken=token))) == [("s:c", "C")]

    @settings(max_examples=40)
    @given(st.integers(0, len(token)), st.text(max_size=2))
    def altered(place, text):
        if (other := token[:place] + text + token[place + 1 :]) != token:
            assert error_of(hub.ask("ListRecords", resumptionToken=other)) == "badResumptionToken"

    altered()


def test_it_takes_no_other_method_and_writes_nothing(archive, workspace, hub):
    def files():
        return {path: path.read_bytes() for path in workspace.folder.rglob("*") if path.is_file()}

    archive.run()
    hub.stop()
    hub.start()
    before = files()
    assert len(hub.titles()) == 3
    assert [requests.request(method, hub.url).status_code for method in ("PUT", "DELETE")] == [405, 405]
    assert files() == before


@pytest.mark.parametrize(
    ("publish", "message"),
    [
        (None, "add `publish: {name:"),
        (PUBLISHER | {"identifier": "my hub"}, "must be a domain name"),
        (PUBLISHER | {"admin_email": "nobody"}, "must be an address"),
        ({"identifier": "example.org", "admin_email": "a@example.org"}, "add the key `name`"),
    ],
)
def test_it_does_not_start_without_a_sound_description(workspace, publish, message):
    result = workspace.configure({}, publish=publish).call("haywain", "publish", "--port", 0)
    assert result.code == 2 and message in result.text
