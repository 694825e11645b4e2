from collections import defaultdict

import pytest
from lxml import html

import haywain
from haywain.config.common import Condition, Rules
from haywain.errors import ConfigError
from nodes.filters.checks import check_rules
from tests.support.marc import binary
from tests.support.oai import DC, id_of

BY = "https://creativecommons.org/licenses/by/4.0"
GOOD = {"title": "A", "type": "Text", "language": "en", "rights": BY, "identifier": "https://example.org/1"}


def put(provider, number, **changes):
    pairs = [(name, [given] if isinstance(given, str) else given) for name, given in (GOOD | changes).items()]
    elements = (f"<dc:{name}>{value}</dc:{name}>" for name, values in pairs for value in values)
    provider.put(number, metadata=DC.format("".join(elements)))


def rules_broken(workspace):
    broken = defaultdict(list)
    for finding in workspace.findings():
        assert list(finding) == ["id", "rule", "detail"] and finding["detail"]
        broken[finding["id"]].append(finding["rule"])
    return dict(broken)


def reported(workspace, section):
    page = html.fromstring((workspace.output / "s" / "report.html").read_bytes())
    return " ".join(" ".join(page.xpath("//*[@id=$id]//text()", id=section)).split())


@pytest.mark.parametrize(
    ("rules", "cases"),
    [
        (
            "DPLA",
            [
                ({}, []),
                ({"rights": "Ask the library", "type": [], "language": []}, []),
                (
                    {"title": [], "identifier": [], "rights": []},
                    ["require title", "require url", "require rights or rights_text"],
                ),
                ({"identifier": "http://192.0.2.1:8080/1"}, ["forbid url"]),
                ({"rights": [BY, "http://rightsstatements.org/vocab/InC/1.0/"]}, ["forbid rights_text"]),
                ({"rights": [BY, "For larger copies, write to the archivist."]}, []),
                ({"rights": [BY, BY.replace("by", "by-nc")]}, ["at_most_one rights_text"]),
                ({"rights": "https://creativecommons.org/about"}, ["forbid rights_text"]),
            ],
        ),
        (
            "europeana",
            [
                ({}, []),
                ({"title": [], "description": "A view", "type": "Image", "language": []}, []),
                ({"language": [], "rights": "Ask the library"}, ["require rights", "require languages"]),
                (
                    {"rights": "No Copyright - United States", "type": "Dataset"},
                    ["allow types", "match rights"],
                ),
            ],
        ),
    ],
)
def test_shipped_rules_name_every_gap_and_fail_no_run(workspace, provide, rules, cases):
    provider = provide(0, {"rules": rules, "provider": "A library", "load": ["common"]})
    for number, (changes, _) in enumerate(cases):
        put(provider, number, **changes)
    workspace.run()
    assert rules_broken(workspace) == {
        id_of(number): [f"{rules.lower()}: {rule}" for rule in broken]
        for number, (_, broken) in enumerate(cases)
        if broken
    }
    assert len(workspace.common()) == len(cases)


def test_own_rules_are_read_as_people_write_them(workspace, provide):
    rules = {
        "Require": "Creator",
        "allow": {"language": ["English", "fr"], "rights": "CC BY 4.0"},
        "match": {"url": "^https:"},
        "when": [{"where": {"type": "still image"}, "require": ["year_from or places"]}],
    }
    provider = provide(0, {"rules": rules})
    put(provider, 0, creator="Ann")
    put(provider, 1, language=["de", "fr", "it"], identifier="http://example.org/1", type="StillImage")
    assert "Records with findings: 1, of which 0 withheld" in workspace.run().text
    assert rules_broken(workspace) == {
        id_of(1): ["require creators", *["allow languages"] * 2, "match url", "require year_from or places"]
    }
    assert "allow languages 2 It has 'deu'" in reported(workspace, "findings")
    workspace.source(type="oai", url=provider.keys["url"])
    workspace.run()
    assert not (workspace.output / "s" / "findings.jsonl").exists() and not reported(workspace, "findings")


def test_every_fault_in_the_config_is_named(workspace):
    rules = {"use": "dlpa", "require": "titel", "allow": {"types": "Txet"}, "match": {"url": "("}}
    workspace.source(
        type="oai", url="https://example.org/", rules=rules, vocabulary={"rights": {"x": "CC BY"}}
    )
    result = workspace.haywain("check")
    assert result.code == 2
    for said in ("'dpla'", "'title'", "'Txet' is not a DCMI type", "regular expression", "'CC BY' is not"):
        assert said in " ".join(result.text.split())


def test_unplaced_values_are_counted_until_they_are_placed(workspace, provide):
    provider = provide(0, {"load": ["common"]})
    for number in range(3):
        put(
            provider,
            number,
            language="Platt" if number else "??",
            type="Flugblatt",
            date="Edo",
            rights="Frei",
        )
    workspace.run()
    said = reported(workspace, "unplaced")
    assert "dates 3 Edo ×3 languages 3 Platt ×2 ?? ×1 rights 3 Frei ×3 types 3 Flugblatt ×3" in said
    vocabulary = {
        "languages": {"platt": "nds", "??": "none"},
        "types": {"Flugblatt": ["Text", "Image"]},
        "dates": {"Edo": "1603/1868"},
        "rights": {"Frei": "CC0"},
    }
    workspace.source(**provider.keys, vocabulary=vocabulary)
    workspace.run()
    assert not reported(workspace, "unplaced")
    record = workspace.common()[id_of(1)]
    assert [record[key] for key in ("languages", "types", "year_to")] == [["nds"], ["Text", "Image"], 1868]
    assert record["rights"] == "http://creativecommons.org/publicdomain/zero/1.0/"


def test_a_transform_adds_a_finding_which_can_withhold(workspace, provide):
    workspace.write(
        "checks.py",
        "import haywain\n@haywain.transform('s')\ndef doubt(record):\n"
        "    if record.title == 'B':\n"
        "        record.findings.append(haywain.Finding('short', 'Too short.'))\n"
        "    return record\n",
    )
    provider = provide(0, {"transforms": "checks.py"})
    put(provider, 0), put(provider, 1, title="B")
    workspace.run()
    assert workspace.findings() == [{"id": id_of(1), "rule": "short", "detail": "Too short."}]
    assert "findings" not in workspace.records()[id_of(1)]
    workspace.source(**provider.keys, rules={"withhold": True})
    workspace.run()
    assert list(haywain.read(config=workspace.config, common=True)["id"]) == [id_of(0)]
    assert len(workspace.records()) == 2


@pytest.fixture
def withholding(workspace, provide):
    provider = provide(0, {"load": ["common"], "rules": {"require": "rights", "withhold": True}}, page=50)
    for number in range(30):
        put(provider, number)
    workspace.run()
    return provider


def lose_rights(provider, count):
    for number in range(count):
        put(provider, number, rights="Ask us")


def test_a_few_records_are_withheld_at_once_and_come_back(workspace, withholding):
    lose_rights(withholding, 3)
    workspace.run()
    assert len(workspace.common()) == 27
    put(withholding, 0)
    workspace.run()
    assert len(workspace.common()) == 28 and len(workspace.findings()) == 2


def test_the_guard_holds_a_change_that_would_withhold_most_records(workspace, withholding):
    before = workspace.common()
    lose_rights(withholding, 25)
    for _ in range(2):
        assert "25 of 30 records no longer meet" in " ".join(workspace.run(expect=1).text.split())
        assert workspace.common() == before
    workspace.run("--accept-deletions")
    assert len(workspace.common()) == 5


def test_the_guard_measures_against_what_is_published(workspace, withholding):
    for number in range(30, 200):
        put(withholding, number, rights=[])
    workspace.run()
    lose_rights(withholding, 25)
    workspace.run(expect=1)
    assert len(workspace.common()) == 30


def test_an_edit_to_the_config_is_not_held_and_settles_what_was(workspace, withholding):
    lose_rights(withholding, 25)
    workspace.run(expect=1)
    workspace.source(**withholding.keys, vocabulary={"rights": {"Ask us": "InC"}})
    workspace.run()
    assert sum("InC" in record["rights"] for record in workspace.common().values()) == 25
    workspace.source(**withholding.keys | {"rules": {"require": "thumbnail", "withhold": True}})
    workspace.run()
    assert workspace.common() == {}


def test_the_files_are_checked_repaired_and_removed(workspace, withholding):
    lose_rights(withholding, 1)
    workspace.run()
    files = [workspace.output / "s" / name for name in ("common.jsonl", "findings.jsonl")]
    before = [file.read_bytes() for file in files]
    for file in files:
        file.write_bytes(b"{}\n")
    result = workspace.haywain("verify")
    assert result.code == 1 and all(f"{file.name} differs" in result.text for file in files)
    workspace.haywain("verify", "--repair")
    assert [file.read_bytes() for file in files] == before
    assert workspace.haywain("withdraw", "s", id_of(5)).code == 0 and id_of(5) not in workspace.common()
    workspace.source(**withholding.keys | {"load": ["json"]})
    workspace.run()
    assert [file.exists() for file in files] == [False, True]


def test_allow_fails_what_could_not_be_placed_and_where_ignores_case(workspace, provide):
    rules = {"when": [{"where": {"source": "S"}, "allow": {"rights": [BY], "languages": ["en"]}}]}
    provider = provide(0, {"rules": rules})
    for number, changes in enumerate([{"rights": []}, {"rights": "CC BY-NC"}, {"language": ["en", "Ir."]}]):
        put(provider, number, **changes)
    workspace.run()
    assert rules_broken(workspace) == {id_of(1): ["allow rights"], id_of(2): ["allow languages"]}


def test_forbid_fails_what_could_not_be_placed(workspace, provide):
    provider = provide(0, {"rules": {"forbid": {"rights": "-nc"}}})
    for number, rights in enumerate([BY, "CC BY-NC"]):
        put(provider, number, rights=rights)
    workspace.run()
    assert rules_broken(workspace) == {id_of(1): ["forbid rights"]}


@pytest.mark.parametrize(
    "patterns",
    [
        {"rights": "CC BY-NC 4.0"},
        {"rights": "CC BY"},
        {"rights": "NonCommercial"},
        {"identifiers": "0-262-03384-4"},
        {"identifiers": "^10.1016/"},
        {"types": "Confidential"},
        {"languages": "Elvish"},
        {"languages": "French"},
        {"languages": "^fr$"},
        {"languages": "^(en|de)$"},
    ],
)
def test_a_pattern_that_can_never_match_is_refused(patterns):
    with pytest.raises(ConfigError, match="can never match"):
        check_rules(Rules(forbid=patterns))


@pytest.mark.parametrize("typed", ["Accès réservé", "Acce\u0300s\xa0re\u0301serve\u0301"])
@pytest.mark.parametrize("is_conditional", [False, True])
def test_rules_see_text_as_it_reads(workspace, provide, typed, is_conditional):
    rules = {"forbid": {"rights_text": typed}}
    if is_conditional:
        rules = {"when": [{"where": {"rights_text": typed}, "require": "thumbnail"}]}
    provider = provide(0, {"load": ["common"], "rules": rules | {"withhold": True}})
    spellings = ["Libre", "Accès réservé", "Acce\u0300s re\u0301serve\u0301", "Accès\u202fré\xadservé"]
    for number, rights in enumerate(spellings):
        put(provider, number, rights=rights)
    workspace.run()
    assert list(workspace.common()) == [id_of(0)]


def test_a_rule_sees_a_column_about_access(workspace):
    workspace.write("a.csv", "id,title,Access level\n1,Map,Public\n2,Letter,Staff only\n")
    rules = {"forbid": {"rights_text": "Staff"}, "withhold": True}
    workspace.source(type="table", path="a.csv", load=["common"], rules=rules).run()
    assert list(workspace.common()) == ["1"]


@pytest.mark.parametrize("pattern", ["BY-NC", "-NC|-ND", "by-nc"])
def test_a_pattern_for_a_standard_form_ignores_letter_case(workspace, provide, pattern):
    provider = provide(0, {"rules": {"forbid": {"rights": pattern}}})
    for number, rights in enumerate([BY, "CC BY-NC 4.0"]):
        put(provider, number, rights=rights)
    workspace.run()
    assert rules_broken(workspace) == {id_of(1): ["forbid rights"]}


def test_a_rule_for_images_holds_for_still_and_moving_ones(workspace, provide):
    provider = provide(0, {"rules": {"when": [{"where": {"types": "Image"}, "require": "places"}]}})
    for number, kind in enumerate(["Text", "Image", "Photograph", "Film"]):
        put(provider, number, type=kind)
    workspace.run()
    assert list(rules_broken(workspace)) == [id_of(1), id_of(2), id_of(3)]


@pytest.mark.parametrize("pattern", [r'"\bSecret\b"', r'"\d+"'])
def test_a_pattern_that_double_quotes_would_spoil_is_refused(workspace, pattern):
    workspace.write("t.csv", "id,title\n1,Secret\n")
    rules = f"{{forbid: {{title: {pattern}}}}}"
    workspace.write("sources.yaml", f"sources:\n  s: {{type: table, path: t.csv, rules: {rules}}}")
    text = workspace.run(expect=2).text
    assert "line 2" in text and "use single quotes" in text


def test_a_star_in_where_stands_for_any_text(workspace, provide):
    provider = provide(0, {"rules": {"when": [{"where": {"subjects": "secret*"}, "require": "places"}]}})
    for number, subject in enumerate(["Secret papers", "No secret"]):
        put(provider, number, subject=subject)
    workspace.run()
    assert list(rules_broken(workspace)) == [id_of(0)]


def test_the_guard_holds_withheld_records_that_lose_what_a_rule_forbids(workspace):
    def deliver(heading, forbidden="Secret"):
        rows = (f"{number},T{number},{forbidden if number < 15 else 'Cats'}\n" for number in range(30))
        workspace.write("t.csv", f"id,title,{heading}\n{''.join(rows)}")

    rules = {"forbid": {"subjects": "Secret"}, "withhold": True}
    deliver("Subject")
    workspace.source(type="table", path="t.csv", load=["common"], rules=rules).run()
    deliver("Index terms")
    for _ in range(2):
        assert "its new field 'index_terms'" in " ".join(workspace.run(expect=1).text.split())
        assert len(workspace.common()) == 15
    deliver("Subject")
    workspace.run()
    deliver("Subject", "Confidential")
    assert "would now be published" in " ".join(workspace.run(expect=1).text.split())
    assert len(workspace.common()) == 15
    workspace.run("--accept-deletions")
    assert len(workspace.common()) == 30


@pytest.mark.parametrize("years", [">1925", "1925-2030"])
def test_a_condition_on_years_that_can_never_hold_is_refused(years):
    with pytest.raises(ConfigError, match="is not a year"):
        check_rules(Rules(when=[Condition(where={"year_from": [years]}, require=["title"])]))


def test_a_word_that_is_narrower_than_its_type_is_refused():
    with pytest.raises(ConfigError, match="'thesis' would stand for every Text"):
        check_rules(Rules(allow={"types": ["thesis"]}))


def test_rules_know_an_identifier_as_its_provider_spells_it(workspace, provide):
    when = [{"where": {"identifiers": "10.5555/B"}, "require": "places"}]
    provider = provide(0, {"rules": {"forbid": {"identifiers": "5555/A"}, "when": when}})
    for number, letter in enumerate("ABC"):
        put(provider, number, identifier=f"https://doi.org/10.5555/{letter}")
    workspace.run()
    assert rules_broken(workspace) == {id_of(0): ["forbid identifiers"], id_of(1): ["require places"]}


@pytest.mark.parametrize(("kind", "test"), [("allow", "Text"), ("forbid", "Sound")])
def test_an_unplaced_type_fails_a_rule_beside_a_placed_one_too(workspace, provide, kind, test):
    provider = provide(0, {"rules": {kind: {"types": test}}})
    put(provider, 0), put(provider, 1, type=["Text", "Audio cassette"])
    workspace.run()
    assert rules_broken(workspace) == {id_of(1): [f"{kind} types"]}


def test_the_open_end_of_a_range_fails_a_rule_on_that_year(workspace):
    workspace.write("t.csv", "id,title,date\na,A,1900\nb,B,1995\nc,C,1995-\nd,D,after 1980\ne,E,\n")
    rules = {"forbid": {"year_to": "^19[3-9]|^2"}, "withhold": True}
    workspace.source(type="table", path="t.csv", load=["common"], rules=rules).run()
    assert list(workspace.common()) == ["a", "e"]


def published_by(workspace, rules, heading, cells):
    rows = "".join(f"r{number},T,{cell}\n" for number, cell in enumerate(cells))
    workspace.write("t.csv", f"id,title,{heading}\n{rows}")
    workspace.source(type="table", path="t.csv", load=["common"], rules=rules | {"withhold": True}).run()
    return [cells[int(id[1:])] for id in workspace.common()]


@pytest.mark.parametrize(
    "pattern", ["Secret|Sacred\n", "Secret| Sacred\n", "Secret |\nSacred", "^(Secret | Sacred)$"]
)
def test_a_pattern_may_be_wrapped(workspace, pattern):
    rules = {"forbid": {"subjects": pattern}}
    assert published_by(workspace, rules, "subject", ["Secret", "Sacred", "Cats"]) == ["Cats"]


@pytest.mark.parametrize(
    ("rule", "told"),
    [
        ({"subjects": "Secret\nSacred\n"}, "several lines"),
        ({"year_from": ">1950"}, "never match"),
        ({"date": "1990s"}, "never match"),
        ({"year_to": "1950-2030"}, "never match"),
        ({"identifiers": "0306406152"}, "isbn:9780306406157"),
    ],
)
def test_a_pattern_that_would_miss_its_records_is_refused(workspace, rule, told):
    workspace.source(type="table", path="t.csv", rules={"forbid": rule})
    assert told in " ".join(workspace.run(expect=2).text.split())


@pytest.mark.parametrize("typed", ["Men's war 1939-45", "Men’s war 1939–45"])
@pytest.mark.parametrize("kind", ["forbid", "where"])
def test_rules_see_typographic_marks_as_plain_ones(workspace, typed, kind):
    rules = {kind: {"subjects": typed}}
    rules = {"when": [rules | {"require": ["rights"]}]} if kind == "where" else rules
    cells = ["Men's war 1939-45", "Men’s war 1939–45", "Cats"]
    assert published_by(workspace, rules, "subject", cells) == ["Cats"]


@pytest.mark.parametrize(
    ("rules", "kept"),
    [
        ({"forbid": {"places": "Uluru"}}, ["Slough", "Wales"]),
        ({"allow": {"places": ["Wales"]}}, ["Wales"]),
        ({"when": [{"where": {"places": "Uluru*"}, "require": ["rights"]}]}, ["Slough", "Wales"]),
    ],
)
def test_rules_on_places_see_all_coverage(workspace, rules, kept):
    assert (
        published_by(workspace, rules, "dc:coverage", ["Uluru", "Uluru (Australia)", "Slough", "Wales"])
        == kept
    )


@pytest.mark.parametrize(
    "rules",
    [
        {"allow": {"types": ["Text"]}},
        {"forbid": {"types": "Sound"}},
        {"when": [{"where": {"types": "Sound"}, "require": ["rights"]}]},
    ],
)
def test_an_unknown_type_within_a_list_is_not_known_to_be_right(workspace, rules):
    cells = ["Text; Oral history", "Oral history|Text", "Text; Book;"]
    assert published_by(workspace, rules, "type", cells) == ["Text; Book;"]


@pytest.mark.parametrize(
    "rules",
    [
        {"forbid": {"subjects": "Sacred"}},
        {"when": [{"where": {"subjects": "Sacred"}, "require": ["rights"]}]},
    ],
)
def test_a_restricted_term_is_found_in_any_case_and_within_a_list(workspace, rules):
    assert published_by(workspace, rules, "subject", ["SACRED", "Mills; sacred.", "Mills"]) == ["Mills"]


@pytest.mark.parametrize(
    ("entry", "told"),
    [
        ({"where": {"subjects": "a"}}, "checks nothing"),
        ({"where": {"subjects": "a|b"}, "require": "url"}, "list values"),
    ],
)
def test_a_condition_that_would_do_nothing_is_refused(workspace, entry, told):
    workspace.source(type="table", path="t.csv", rules={"when": [entry]})
    assert told in " ".join(workspace.run(expect=2).text.split())


@pytest.mark.parametrize("kind", ["forbid", "where"])
@pytest.mark.parametrize(
    ("key", "heading", "pattern", "glob", "caught", "free"),
    [
        ("identifiers", "doi", r"doi\.org/10\.5555/", "https://doi.org/10.5555/*", "10.5555/a", "10.6666/a"),
        ("identifiers", "doi", r"10\.5555/", "10.5555/*", "doi:10.5555/a", "10.6666/a"),
        (
            "rights_text",
            "rights",
            "^in copyright",
            "In Copyright",
            "rightsstatements.org/vocab/InC/1.0/",
            "CC0",
        ),
        ("subjects", "subject", "^Sacred$", "Sacred", "Sacred -- Australia", "Sacred cows"),
        ("subjects", "subject", "Shut (staff only)", "Shut (staff only)", "Shut (staff only)", "Shut"),
        ("subjects", "subject", "Bones -- Wales", "Bones -- Wales", "Bones--Wales", "Bones--Kent"),
        ("subjects", "subject", "Bones—Wales", "Bones—Wales", "Bones -- Wales", "Bones"),
        ("subjects", "subject", "^Bones$", "Bones", "Bones—Wales", "Bones of old"),
        ("creators", "creator", "^Jane Doe$", "Jane Doe", "Jane Doe (1950-)", "Jane Doer"),
        ("subjects", "subject", "^Doe, Jane$", "Doe, Jane", '"Doe, Jane, -1980--Letters"', '"Doe, Janet"'),
        ("subjects", "subject", "^Bones$", "Bones", "Bones.", "Bones of old"),
        (
            "descriptions",
            "description",
            "not for web",
            "Not for web",
            "<p>Not&nbsp;<i>for</i> web</p>",
            "Web",
        ),
        ("rights_text", "access_right", "restricted", "restricted", "restricted", "open"),
        ("types", "type", "^Image$", "Image", "Photograph", "Text"),
        ("creators", "creator", "^Doe, Jo$", "Doe, Jo", '"Doe, Jo (1900-1980)"', '"Doe, Joe"'),
        ("creators", "creator", "^Doe, Jo$", "Doe, Jo", '"Doe, Jo 1900-1980"', '"Doe, Jo Ann"'),
        ("creators", "creator", "^Doe, Jo$", "Doe, Jo", '"Doe, Jo, interviewee"', '"Roe, Jo"'),
        ("subjects", "subject", "^Bones$", "Bones", '"Masks\nBones"', "Masks"),
        ("subjects", "subject", "^Bones$", "Bones", '"Masks, Bones"', "Masks"),
        ("date", "date", "^1961", "1961", "1960 or 1961", "1962"),
        ("date", "date", "^1985$", "1985", "1985-03-01?", "1986"),
    ],
)
def test_a_value_is_caught_however_it_is_written(workspace, kind, key, heading, pattern, glob, caught, free):
    rules = {"forbid": {key: pattern}}
    if kind == "where":
        rules = {"when": [{"where": {key: glob}, "require": ["thumbnail"]}]}
    assert published_by(workspace, rules, heading, [caught, free]) == [free]


def test_filled_gaps_are_not_held(workspace):
    assert published_by(workspace, {"require": ["subjects"]}, "subject", [""] * 20) == []
    assert len(published_by(workspace, {"require": ["subjects"]}, "subject", ["Cats"] * 20)) == 20


def test_rules_see_the_access_terms_of_a_marc_link(workspace):
    terms = {"a": "$7 1 $n Staff only", "b": "$l (star)Restricted", "c": "$7 0", "d": "$l restricted-login"}
    books = (
        binary(f"001 {id}", "245 10 $a Map", f"856 40 $u http://a.test/{id} {one}")
        for id, one in terms.items()
    )
    workspace.write("a.mrc", b"".join(books))
    rules = {"forbid": {"rights_text": "restricted|staff"}, "withhold": True}
    workspace.source(type="marc", path="a.mrc", load=["common"], rules=rules).run()
    assert list(workspace.common()) == ["c", "d"]


def test_a_check_that_is_given_twice_is_refused_beside_default_rules(workspace):
    own = {"forbid": {"title": "a"}, "Forbid": {"title": "b"}}
    source = {"type": "table", "path": "t.csv", "rules": own}
    workspace.write("t.csv", "id,title\n1,c\n")
    workspace.configure({"s": source}, defaults={"rules": {"forbid": {"title": "c"}}}).run(expect=2)
