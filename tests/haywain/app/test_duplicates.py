import json
import shutil

import pytest

import haywain
from tests.support.oai import id_of

WORK = "title, creator and year"


def work(title="Tides", creator="Darwin, George", date="1898", **others):
    return {"title": title, "creator": creator, "date": date, **others}


def known_as(identifier, **others):
    return {"identifier": identifier, **others}


# Two records, and why they are the same, if they are.
CASES = [
    (known_as("doi:10.5555/A"), known_as("https://dx.doi.org/10.5555%2Fa"), "doi:10.5555/a"),
    (
        known_as("hdl:1901/7"),
        known_as("https://repository.example/xmlui/handle/1901/7?show=full"),
        "hdl:1901/7",
    ),
    (
        known_as("ISBN 0-306-40615-2 (pbk.)", title="Codes: a primer"),
        known_as("urn:isbn:9780306406157", title="Codes"),
        "isbn:9780306406157",
    ),
    (
        known_as("isbn:9780201633610", title="Flora: 1"),
        known_as("isbn:9780201633610", title="Flora: 2"),
        None,
    ),
    (work("Editorial", identifier="10.5555/d"), work("Editorial", identifier="10.5555/e"), None),
    (work("One DOI", identifier="10.5555/f"), work("One DOI"), WORK),
    (work("Lives", volume="1"), work("Lives", volume="Vol. 2"), None),
    (work("Deaths", volume="1"), work("Deaths"), WORK),
    (work("Poems", "Holmes, Oliver, Jr."), work("Poems", "Holmes, Oliver, Sr."), None),
    (work("Charter", "Portland (Me.)"), work("Charter", "Portland (Or.)"), None),
    (work("[Untitled photograph]"), work("[Untitled photograph]"), None),
    (work("Fire map", spatial="Akron (Ohio)"), work("Fire map", spatial="Reno (Nevada)"), None),
    (work("Street map", spatial="Akron (Ohio)"), work("Street map", spatial="Ohio--Akron"), WORK),
    (work("Psalms", "N.N."), work("Psalms", "N.N."), None),
    (work("To Ann", date="1813-05-27"), work("To Ann", date="1813-10-28"), None),
    (work("News", date="1950-03"), work("News", date="1950-04"), None),
    (work("Views", date="1950-03"), work("Views", date="1950-03-09"), WORK),
    (work("Łódź", "Wałęsa, Lech"), work("Lodz", "Walesa, Lech"), WORK),
    (work("Genes", "Smith JA"), work("Genes", "Smith, John A."), WORK),
    (work("Portret", "anoniem"), work("Portret", "anoniem"), None),
    (work("Notes", "Wang, Li"), work("Notes", "Wang, Lei"), None),
    (work("Essays", "Smith, JA"), work("Essays", "John Smith"), WORK),
    (work("Portrait", "Unbekannter Fotograf"), work("Portrait", "Unbekannter Fotograf"), None),
    (known_as("ark:/12148/b1"), known_as("https://n2t.net/ark:12148/b1"), "ark:/12148/b1"),
    (known_as("(OCoLC)ocm00012345"), known_as("https://www.worldcat.org/oclc/12345"), "oclc:12345"),
    (known_as("URN:NBN:de:1-2"), known_as("https://nbn-resolving.org/urn:nbn:de:1-2"), "urn:nbn:de:1-2"),
    (
        known_as("http://WWW.example.org/a%20b/"),
        known_as("https://example.org/a%20b?utm_source=x"),
        "url:example.org/a b",
    ),
    (work("The Tides, Élan"), work("tides: elan.", "G. H. Darwin", "1898-05-01"), WORK),
    (work("Waves", ["Airy, G.", "Bell, Ann, 1800-1880"]), work("Waves", ["Ann Bell", "Airy G"]), WORK),
    (work("Both", identifier="10.5555/b"), work("Both", identifier="10.5555/b"), "doi:10.5555/b"),
    (work("Report", "Kent County Council"), work("Report", "Kirklees Borough Council"), None),
    (work("Minutes", "Kent County Council"), work("Minutes", "Kent County Council."), WORK),
    (work("Timetable", "Great Western Railway"), work("Timetable", "Great Eastern Railway"), None),
    (work("Diary", "Smith, John A."), work("Diary", "John B. Smith"), None),
    (work("Will", "Smith, John A."), work("Will", "Smith, John, Sir"), WORK),
    (work("Letter", "N/A"), work("Letter", "N/A"), None),
    (work("Letter", "John Smith Jr."), work("Letter", "James Brown Jr."), None),
    (work("Preface", "Smith J et al."), work("Preface", "Stone K et al."), None),
    (work("A boy", "Photographer unidentified"), work("A boy", "Photographer unidentified"), None),
    (
        known_as("isbn:9780262033848", title="A", type="Book review"),
        known_as("isbn:9780262033848", title="A"),
        None,
    ),
    (work("Programming in C"), work("Programming in C++"), None),
    (work("कमल"), work("कोमल"), None),
    (known_as("http://hdl.handle.net/123456789/45"), known_as("http://hdl.handle.net/123456789/45"), None),
    (work("Year"), work("Year", date="1899"), None),
    (work("Creator"), work("Creator", "Darwin, Charles"), None),
    ({"title": "No creator", "date": "1898"}, {"title": "No creator", "date": "1898"}, None),
    (work("[Untitled]"), work("Untitled"), None),
    (work("Nobody's", "Unknown"), work("Nobody's", "unknown"), None),
    (known_as("ISSN 0378-5955"), known_as("urn:issn:03785955"), None),
    (known_as("isbn:9781861972712", type="Book chapter"), known_as("isbn:9781861972712"), None),
    (
        known_as("https://a.example/handle/123456789/7"),
        known_as("https://b.example/handle/123456789/7"),
        None,
    ),
    (known_as("https://example.org/?id=1"), known_as("https://example.org/?id=2"), None),
    (known_as("https://example.org/"), known_as("https://example.org/"), None),
    (known_as("1901/8"), known_as("1901/8"), None),
    ({"relation": "doi:10.5555/c"}, known_as("doi:10.5555/c"), None),
]


def pairs(workspace, *arguments):
    frame = haywain.duplicates(*arguments, config=workspace.config)
    assert list(frame.columns) == ["source", "id", "other_source", "other_id", "why"]
    return [tuple(row) for row in frame.to_numpy()]


def test_what_makes_two_records_the_same(workspace, provide):
    first, second = provide("first"), provide("second")
    for number, (one, other, _) in enumerate(CASES):
        first.hold(number, **{"title": f"One {number}"} | one)
        second.hold(number, **{"title": f"Other {number}"} | other)
    workspace.run()
    expected = [("first", id_of(n), "second", id_of(n), why) for n, (*_, why) in enumerate(CASES) if why]
    assert pairs(workspace) == sorted(expected)


def test_an_identifier_that_one_source_gives_to_different_titles_is_that_of_a_series(workspace, provide):
    first, second, third = provide("first"), provide("second"), provide("third")
    for number, shelf in enumerate((first, first, second, third)):
        shelf.hold(number, title=f"Paper {number}", identifier="doi:10.5555/series")
    workspace.run()
    assert pairs(workspace) == []


def test_a_chosen_source_comes_first_and_is_compared_with_all(workspace, provide):
    for name in "abc":
        provide(name).hold(1, **work())
    workspace.run()
    assert [row[::2] for row in pairs(workspace)] == [("a", "b", WORK), ("a", "c", WORK), ("b", "c", WORK)]
    assert [row[::2] for row in pairs(workspace, "c")] == [("c", "a", WORK), ("c", "b", WORK)]


def test_pairs_follow_edits_deletions_and_a_lost_ledger(workspace, provide):
    first, second = provide("first"), provide("second")
    first.hold(1, **work()), first.hold(2, **work("Moons")), second.hold(1, **work())
    workspace.run()
    assert [row[1] for row in pairs(workspace)] == [id_of(1)]
    second.hold(1, **work("Moons"))
    workspace.run()
    assert [row[1] for row in pairs(workspace)] == [id_of(2)]
    first.delete(1)
    (workspace.output / "first" / "ledger.sqlite").unlink()
    workspace.run()
    assert [row[1] for row in pairs(workspace)] == [id_of(2)]
    first.delete(2)
    workspace.run()
    assert pairs(workspace) == []


def test_pairs_follow_a_backup_that_is_put_back(workspace, provide, tmp_path):
    first, second = provide("first"), provide("second")
    first.hold(1, **work()), second.hold(1, **work())
    workspace.run()
    shutil.copytree(workspace.output / "first", tmp_path / "backup")
    first.hold(1, **work("Moons"))
    workspace.run()
    assert pairs(workspace) == []
    shutil.rmtree(workspace.output / "first")
    shutil.copytree(tmp_path / "backup", workspace.output / "first")
    first.hold(1, **work()), first.hold(2, **work("Stars"))
    workspace.run()
    assert [row[1] for row in pairs(workspace)] == [id_of(1)]


def test_a_ledger_that_cannot_be_read_is_an_error_and_not_a_shorter_list(workspace, provide):
    provide("first", count=1), provide("second", count=1)
    workspace.run()
    (workspace.output / "second" / "ledger.sqlite").write_bytes(b"damaged" * 200)
    with pytest.raises(haywain.errors.HaywainError, match="damaged"):
        pairs(workspace, "first")


# What two records with one title, creator and year state, and whether they are a pair all the same.
STATEMENTS = [
    ("issue", "1", "2", False),
    ("issue", "No. 02", "2", True),
    ("issue", "3a", "3b", False),
    ("issue", "1", "", True),
    ("volume", "v. XIV", "14", True),
    ("volume", "IV", "VI", False),
    ("part", "A", "B", False),
    ("sheet", "1.12", "11.2", False),
    ("edition", "2nd ed.", "3rd ed.", False),
    ("edition", "2nd ed.", "Second edition", True),
    ("scale", "1:10,000", "1:10,560", False),
    ("scale", "1:10,000", "Scale 1 : 10 000", True),
    ("scale", "1:10,000", "Scale not given", True),
    ("subtitle", "North", "South", False),
    ("journal", "Nature", "Science", False),
    ("journal", "The Lancet", "Lancet.", True),
    ("starting_page", "5", "17", False),
    ("source", "Gazette; Vol. 3 No. 1 (1898)", "Gazette; Vol. 3 No. 2 (1898)", False),
    ("isbn", "9780306406157", "9780262033848", False),
    ("type", "Text", "Moving image", False),
    ("type", "Image", "Photograph", True),
    ("language", "eng", "German", False),
    ("language", "eng", "English and German", True),
    ("title", "Sheet 1.12", "Sheet 11.2", False),
    ("title", "War, 1914-18", "War 1914–18", True),
    ("creator", "Dumas, Alexandre, 1802-1870", "Dumas, Alexandre, 1824-1895", False),
    ("creator", "Dumas, Alexandre, 1802-1870", "Dumas, Alexandre (b. 1824)", False),
    ("creator", "Dumas, Alexandre, 1802-1870", "Dumas, A., -1895", False),
    ("creator", "Dumas, Alexandre, 1802-1870", "Dumas, Alexandre, 1802-", True),
    ("creator", "Dumas, Alexandre, 1802-1870", "Dumas, Alexandre, active 1830-1860", True),
    ("creator", "Smith, Paul", "Smith, Paula", False),
    ("creator", "Smith, J. A.", "Smith JB", False),
    ("creator", "Not recorded", "Not recorded", False),
]


def test_what_both_records_state_must_agree(workspace):
    for side, name in enumerate("ab"):
        records = [
            {"id": f"{field}: {texts}", **work(f"Tides {n}"), field: texts[side]}
            for n, (field, *texts, _) in enumerate(STATEMENTS)
        ]
        workspace.write(f"{name}.json", json.dumps(records))
    workspace.configure({name: {"type": "json", "path": f"{name}.json", "id": "id"} for name in "ab"}).run()
    expected = {f"{field}: {texts}" for field, *texts, is_pair in STATEMENTS if is_pair}
    assert {row[1] for row in pairs(workspace)} == expected


@pytest.mark.parametrize(
    ("tag", "code", "text", "field", "same", "other"),
    [
        ("250", "a", "2nd ed.", "edition", "2", "3"),
        ("255", "a", "Scale 1:63,360", "scale", "1:63360", "1:25000"),
        ("773", "g", "Vol. 3, no. 2 (1898)", "issue", "2", "1"),
    ],
)
def test_marc_is_told_apart_from_any_format(workspace, tag, code, text, field, same, other):
    parts = [("100", "a", "Darwin, George"), ("245", "a", "Tides"), ("260", "c", "1898"), (tag, code, text)]
    data = "".join(
        f'<datafield tag="{tag}" ind1=" " ind2=" "><subfield code="{code}">{text}</subfield></datafield>'
        for tag, code, text in parts
    )
    start = '<leader>00000nam a2200000 a 4500</leader><controlfield tag="001">1</controlfield>'
    workspace.write("a.xml", f'<record xmlns="http://www.loc.gov/MARC21/slim">{start}{data}</record>')
    workspace.write("b.json", json.dumps([work(id=one, **{field: one}) for one in (same, other)]))
    sources = {"a": {"type": "marc", "path": "a.xml"}, "b": {"type": "json", "path": "b.json", "id": "id"}}
    workspace.configure(sources).run()
    assert [row[3] for row in pairs(workspace)] == [same]
