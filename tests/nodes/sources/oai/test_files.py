import re

import pytest

from tests.support.oai import Provider, id_of


def saved(provider, **query):
    return provider.envelope(
        provider._ListRecords({"verb": "ListRecords", "metadataPrefix": "oai_dc", **query})
    )


def test_every_public_sample_gives_its_records(workspace, corpus):
    expected = {}
    for line in (corpus / "oai/SOURCES.tsv").read_text().splitlines():
        if counts := re.search(r"records: (\d+), of them deleted: (\d+)", line):
            expected[line.split("\t")[0]] = int(counts[1]) - int(counts[2])
    expected |= {
        "pucrio-dc-illegal-char.xml": 5,
        "cdl-empty-list.xml": 0,
        "zenodo-error-norecordsmatch.xml": 0,
    }
    assert len(expected) > 20
    workspace.configure(
        {name: {"type": "oai", "path": str(corpus / "oai" / name)} for name in expected}
    ).run()
    assert {name: len(workspace.records(name)) for name in expected} == expected
    first = {name: workspace.records(name) for name in expected}
    workspace.run("--offline")
    assert {name: workspace.records(name) for name in expected} == first


@pytest.mark.parametrize(
    ("name", "told"),
    [("zenodo-error-badtoken", "badResumptionToken"), ("eperiodica-identify", "no ListRecords")],
)
def test_a_sample_that_holds_no_records_says_why(workspace, corpus, name, told):
    assert told in workspace.source(type="oai", path=str(corpus / f"oai/{name}.xml")).run(expect=1).text


def test_a_folder_is_the_listing_and_its_litter_is_ignored(workspace):
    provider = Provider(4)
    workspace.write("pages/ONE.XML", saved(provider))
    workspace.write("pages/._ONE.XML", b"\x00\x05")
    workspace.source(type="oai", path="pages").run()
    provider.delete(1)
    workspace.write("pages/ONE.XML", saved(provider))
    workspace.run()
    assert workspace.counts() == {"unchanged": 3, "deleted": 1}


def test_an_unreadable_or_missing_file_deletes_nothing(workspace):
    provider = Provider(4)
    page = workspace.write("pages/1.xml", saved(provider))
    workspace.source(type="oai", path="pages").run()
    page.write_text(saved(provider)[:500])
    assert "1.xml is not well-formed" in workspace.run(expect=1).text
    page.unlink()
    assert "check the source's `path`" in workspace.run(expect=1).text
    assert workspace.titles() == provider.titles()


def test_of_two_versions_of_a_record_the_later_stamp_wins(workspace):
    provider = Provider(1)
    workspace.write("pages/1.xml", old := saved(provider))
    workspace.write("pages/3.xml", old)
    provider.put(0, "Newer")
    workspace.write("pages/2.xml", saved(provider))
    workspace.source(type="oai", path="pages").run()
    assert workspace.counts() == {"new": 1, "duplicate": 2}
    workspace.run()
    assert workspace.counts() == {"unchanged": 1, "duplicate": 2}
    assert workspace.titles() == {id_of(0): "Newer"}


@pytest.mark.parametrize("lost", [0, 1, 2])
def test_a_lost_page_deletes_nothing_whatever_lies_beside_it(workspace, lost):
    def write(name, verb, number, asked="", token=""):
        body = f"{provider.held[id_of(number)].record()}<resumptionToken>{token}</resumptionToken>"
        root = '<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">'
        text = f'{root}<request resumptionToken="{asked}"/><{verb}>{body}</{verb}></OAI-PMH>'
        return workspace.write(f"pages/{name}.xml", text)

    provider, tokens = Provider(4), ["", "a", "b", ""]
    pages = [write(number, "ListRecords", number, *tokens[number : number + 2]) for number in range(3)]
    write("extra", "GetRecord", 3)
    assert "only a part" not in workspace.source(type="oai", path="pages").run().text
    pages[lost].unlink()
    workspace.run()
    assert len(workspace.records()) == 4 and "only a part" in str(workspace.summary()["messages"])
