import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from haywain.app.browse.words import indexed, phrases_in
from haywain.ledger.search import Document, Progress, SearchIndex
from tests.support.browse import facet, heading, titles, total

FOUND_BY = {
    "Théorie de la spéculation": [
        "THEORIE",
        "spe\u0301culation theorie",
        '"de la speculation"',
        "“théorie de”",
    ],
    "Große Straße in Łódź og Ærø": ["grosse STRASSE", "lodz", "aero"],
    "İstanbul'da ılık": ["istanbul", "ILIK"],
    "L’école d'Athènes": ["ecole", "l'ecole", "d’athenes", "\"l'école d'athènes\""],
    "Qurʾān of ʿAbd al-Raḥmān": ["quran", "Qur'an", "abd al-rahman"],
    "ΟΔΥΣΣΕΥΣ": ["Οδυσσεύς"],
    "Ёлка": ["елка"],
    "源氏物語絵巻": ["物語", "絵", "源氏 絵巻"],
    "東京ガイド2020年版": ["ｶﾞｲﾄﾞ", "がいど", "２０２０年"],
    "ประวัติศาสตร์ไทย": ["ศาสตร์", "ไทย"],
    "한국의 역사": ["한국"],
    "صُوَر الكَوَاكِـب ١٩٢٣": ["صور", "كواكب", "الکواکب", "1923"],
    "أحمد": ["احمد", "أَحْمَد"],
    "בְּרֵאשִׁ֖ית": ["בראשית"],
    "कमल किताब": ["किताब"],
    "ﬁne Hand\u00adschrift": ["fine handschrift"],
    "war AND peace NEAR NOT home": ["NOT", "AND", "NEAR(not", "peace*", '"war', "-home", "^war"],
}
NEVER_FOUND = [
    "語物",
    "かいと",
    "कताब",
    '"speculation de"',
    "war OR lodz",
    "text:war",
    "pea*",
    "*",
    '""',
    "¶",
    "\0",
]


@pytest.mark.parametrize(
    "value, found, missed",
    [
        ('ספר רמב"ם', ["רמב״ם", "רמבם", '"ספר רמב"ם"'], []),
        ("Kodak™ film, Smith¹, H₂O", ["kodak", "smith", "h2o", "H₂O"], ["kodaktm"]),
        ("10² 1½", ["10", "1½"], ["102", "11"]),
        ("ᾠδή col·lecció don\N{ACUTE ACCENT}t", ["ωδη", "colleccio", "don't"], []),
        ("ألمانيا إلياس", ["المانيا", "الياس"], ["مانيا", "ياس"]),
        ("المانيا الأرض", ["ألمانيا", "أرض"], []),
        ("京都・大阪、ダ・ヴィンチ", ["京都・大阪", "大阪", "ダヴィンチ"], ["都大", "阪ダ"]),
        ("optics of book", ["« optics of book »"], ["«book of optics»", "»book of optics«"]),
    ],
)
def test_signs_and_punctuation_neither_hide_words_nor_make_them(value, found, missed):
    index = SearchIndex(None)
    index.save("s", {1: Document(b"", "", indexed([value]), 1, (0, 0), [()] * 4)}, Progress("", ""))
    assert [query for query in found + missed if len(index.matches("s", phrases_in(query))[0])] == found
    index.close()


def test_codes_are_found_and_few_records_get_few_periods(workspace, table, browse):
    rows = [{"title": "a", "date": "1009/1010", "language": "French", "type": "map"}]
    rows += [{"title": "b", "date": "1260/1280"}, {"title": "c", "date": "1417/1425"}]
    workspace.source(**table(rows)).run()
    site = browse()
    assert site.titles(q="fra StillImage") == ["a"]
    assert facet(site.search(), "years") == {"1000\u20131049": 1, "1250\u20131299": 1, "1400\u20131449": 1}


def test_words_are_found_in_any_script_and_are_never_syntax(workspace, table, browse):
    rows = [{"id": f"r{number}", "title": title} for number, title in enumerate(FOUND_BY)]
    workspace.source(**table(rows)).run()
    site = browse()
    for title, queries in FOUND_BY.items():
        for query in (title, *queries):
            assert site.titles(q=query) == [title], query
    for query in NEVER_FOUND:
        assert site.titles(q=query) == [], query


@given(st.lists(st.text(), min_size=1, max_size=3), st.text())
def test_each_value_finds_its_record_and_no_query_is_an_error(values, query):
    index = SearchIndex(None)
    index.save("s", {1: Document(b"", "", indexed(values), 1, (0, 0), [()] * 4)}, Progress("", ""))
    for phrases in filter(None, map(phrases_in, values)):
        assert list(index.matches("s", phrases)[0]) == [1]
    if phrases := phrases_in(query):
        assert set(index.matches("s", phrases)[0]) <= {1}
    index.close()


def test_titles_come_first_and_a_phrase_stays_within_one_value(workspace, table, browse):
    rows = [{"title": "Lenses", "shelf": "optics room"}, "A long book of optics", "Optics"]
    workspace.source(**table(rows)).run()
    site = browse()
    assert site.titles(q="optics") == ["Optics", "A long book of optics", "Lenses"]
    assert site.titles(q="lenses optics") == ["Lenses"]
    assert site.titles(q='"lenses optics"') == site.titles(q='"lenses lenses"') == []


LABELS = {
    "source": {"a": "a", "b": "b"},
    "type": {"Text": "Text", "StillImage": "Still image", "-": "Unknown type"},
    "language": {"eng": "English", "ara": "Arabic", "fra": "French", "-": "Unknown language"},
    "rights": {
        "http://creativecommons.org/licenses/by/4.0/": "CC BY 4.0",
        "http://rightsstatements.org/vocab/InC/1.0/": "In copyright",
        "-": "No standard statement",
    },
    "finding": {"require rights": "require rights", "-": "No findings"},
}


def test_results_and_counts_are_those_of_a_plain_count(workspace, table, browse):
    choose, records = random.Random(1), []
    for number in range(150):
        record = {name: {choose.choice(list(values))} for name, values in LABELS.items()}
        record["language"] = set(choose.sample(["eng", "ara", "fra"], choose.randint(0, 2))) or {"-"}
        record["finding"] = {"require rights" if record["rights"] == {"-"} else "-"}
        first = choose.choice([None, *[choose.randint(1500, 1900)] * 4])
        record["years"] = first and (first, first + choose.choice([0, 7, 120]))
        records.append(record | {"title": f"{choose.choice(['mill', 'ford'])} n{number}"})

    def rows(source):
        for one in (one for one in records if one["source"] == {source}):
            cells = {name: "|".join(one[name] - {"-"}) for name in ("type", "language", "rights")}
            yield {
                "title": one["title"],
                "date": "{}/{}".format(*one["years"]) if one["years"] else "",
                **cells,
            }

    def meets(record, first, last):
        return bool(record["years"]) and record["years"][0] <= last and record["years"][1] >= first

    def matching(asked, but=""):
        return [
            one
            for one in records
            if asked["q"] in one["title"]
            and all(name == but or not asked[name] or one[name] & set(asked[name]) for name in LABELS)
            and (but == "years" or "from" not in asked or meets(one, asked["from"], asked["to"]))
            and (but == "years" or "dated" not in asked or not one["years"])
        ]

    keys = {"split": "|", "rules": {"require": ["rights"]}}
    workspace.configure({name: table(rows(name), name, **keys) for name in "ab"}).run()
    site = browse()
    for _ in range(40):
        asked = {name: choose.sample(list(LABELS[name]), choose.choice([0, 0, 0, 1, 2])) for name in LABELS}
        asked["q"], first = choose.choice(["", "mill"]), choose.randint(1480, 1900)
        asked |= choose.choice(
            [{}, {}, {"dated": "no"}, {"from": first, "to": first + choose.randint(0, 200)}]
        )
        assert sorted(site.titles(**asked)) == sorted(one["title"] for one in matching(asked))
        page = site.search(**asked)
        for name, labels in LABELS.items():
            counts = Counter(labels[value] for one in matching(asked, name) for value in one[name])
            if list(counts) != ["No findings"]:
                assert +Counter(facet(page, name)) == counts
        periods, others = facet(page, "years"), matching(asked, "years")
        assert periods.pop("No date", 0) == sum(not one["years"] for one in others)
        spans = [(int(label.split("–")[0]), int(label.split("–")[-1])) for label in periods]
        assert list(periods.values()) == [sum(meets(one, *span) for one in others) for span in spans]
        assert all(any(meets(one, *span) for span in spans) for one in matching(asked) if one["years"])
    for choice in site.search(q="mill").xpath("//aside//li/a"):
        assert total(site.search(choice.get("href"))) == int(choice[-1].get("value"))


@pytest.mark.parametrize("date, year", [("-0350", -350), ("1850", 1850)])
def test_one_end_of_a_range_of_years_will_do(workspace, table, browse, date, year):
    workspace.source(**table([{"title": "Dated", "date": date}, "Undated"])).run()
    site = browse()
    assert facet(site.search(), "years") == {str(year): 1, "No date": 1}
    assert site.titles(**{"from": year}) == site.titles(to=year) == ["Dated"]
    assert site.titles(**{"from": year + 1}) == site.titles(to=year - 1) == []


def test_an_address_that_makes_no_sense_is_explained(workspace, table, browse):
    workspace.source(**table(["One"])).run()
    site = browse()
    for query, cause in {
        "page=0": "whole number",
        "from=%00x": "whole number",
        "to=" + "9" * 5000: "whole number",
        "from=1900&to=1800": "swap them",
        "q=" + "a" * 1001: "1,000 characters",
    }.items():
        assert (answer := site.get(f"/?{query}")).status_code == 400 and cause in answer.text
    assert "first page" in (page := site.search(page=9)).text_content() and not titles(page)
    assert heading(site.search("/?q=%FF%00&language=%00&rights=x&source=nothing")).startswith("0 records")
