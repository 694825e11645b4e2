import re

import pytest

from tests.support.oai import DC, Held, Provider, id_of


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
        {
            name: {"type": "oai", "path": str(corpus / "oai" / name), "check_list_size": False}
            for name in expected
        }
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


def copy(number, title, stamp="2020-01-01"):
    """A tombstone, without a title."""
    return Held(id_of(number), stamp, DC.format(f"<dc:title>{title}</dc:title>"), deleted=not title).record()


def response(year, *records, asked="", verb="ListRecords"):
    head = f"<responseDate>{year}-06-01T00:00:00Z</responseDate><request {asked}/>"
    body = f"<{verb}>{''.join(records)}</{verb}>"
    return f'<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">{head}{body}</OAI-PMH>'


BASE = [copy(0, "A"), copy(1, "B"), copy(2, "C")]
FROM = 'from="2020-01-01"'


def titles(workspace):
    return sorted(workspace.titles().values())


@pytest.fixture
def base(workspace):
    workspace.write("in/base.xml", response(2021, *BASE))
    workspace.source(type="oai", path="in").run()


@pytest.mark.parametrize("name", ["a", "z"])
@pytest.mark.parametrize("stamp", ["2020-01-01", "2022-01-01"])
def test_a_later_response_outlasts_its_file_until_the_user_goes_back(workspace, base, name, stamp):
    news = copy(0, "Corrected", stamp), copy(1, "", stamp), copy(3, "D", stamp)
    later = workspace.write(f"in/{name}.xml", response(2022, *news, asked=FROM))
    for _ in range(2):
        assert "go back" not in workspace.run().text
        assert titles(workspace) == ["C", "Corrected", "D"]
    later.unlink()
    for options in ([], ["--full"], ["--accept-deletions"]):
        assert "(3, such as" in (told := workspace.run(*options).text) and "--full --accept-deletions" in told
        assert titles(workspace) == ["C", "Corrected", "D"]
    for options in (["--full", "--accept-deletions"], []):
        assert "go back" not in workspace.run(*options).text
        assert titles(workspace) == ["A", "B", "C"]


def test_an_older_list_does_not_bring_back_what_a_later_one_lacked(workspace, base):
    for year, count, expected in [(2023, 2, 2), (2022, 3, 2), (2024, 3, 3)]:
        workspace.write("in/base.xml", response(year, *BASE[:count]))
        workspace.run()
        assert len(workspace.records()) == expected


def test_an_older_list_of_another_collection_replaces_the_records(workspace, base):
    workspace.write("other.xml", response(2020, copy(7, "Other")))
    workspace.source(type="oai", path="other.xml").run()
    assert titles(workspace) == ["Other"]


@pytest.mark.parametrize("part", [{"verb": "GetRecord"}, {"asked": FROM}, {"asked": 'until="2020-01-01"'}])
def test_a_part_of_a_list_shows_no_absence(workspace, base, part):
    workspace.write("in/base.xml", response(2022, BASE[0], **part))
    workspace.run()
    assert titles(workspace) == ["A", "B", "C"]


@pytest.mark.parametrize("token", ["next", ""])
def test_a_list_that_is_short_of_its_size_is_incomplete(workspace, base, token):
    end = f'<resumptionToken completeListSize="3">{token}</resumptionToken>'
    workspace.write("in/base.xml", response(2022, BASE[0], end))
    assert "announce 3 records, but hold 1" in workspace.run(expect=1).text
    assert titles(workspace) == ["A", "B", "C"]


def test_two_records_with_one_id_on_two_pages_are_a_problem(workspace):
    workspace.write("in/1.xml", response(2021, copy(0, "Tides"), "<resumptionToken>t</resumptionToken>"))
    workspace.write("in/2.xml", response(2022, copy(0, "Glaciers"), asked='resumptionToken="t"'))
    assert "Two different records" in workspace.source(type="oai", path="in").run(expect=1).text


@pytest.mark.parametrize("written", ["&#146;", "\x92"])
def test_a_control_character_is_read_as_windows_1252(workspace, written):
    workspace.write("in.xml", response(2021, copy(0, f"Café{written}s")).encode())
    workspace.source(type="oai", path="in.xml").run()
    assert titles(workspace) == ["Café’s"]
