"""Files of MARC records, sound and damaged."""

import gzip
import random
import shutil
from unicodedata import normalize

import pymarc
import pytest
from lxml import etree

from haywain.metadata.description import describe
from haywain.record import Record
from nodes.sources.marc import binary as binary_reader
from nodes.sources.marc import marcxml
from tests.support.marc import SLIM, binary, fixed, marc
from tests.support.push import LOCAL, Service
from tests.support.repositories import Ocfl
from tests.support.tables import zipped
from tests.support.web import MAINTENANCE, Reply

LINES = (
    "001 b1",
    fixed("s1923"),
    "020 ## $a 9780306406157 (pbk.)",
    "100 1# $a Müller, Jörg, $d 1880-1950.",
    "245 10 $6 880-01 $a Salt & <pepper> : $b a history / $c J. Müller.",
    "260 ## $a Köln : $b Greven, $c 1923.",
    "650 #0 $a Salt $z Germany.",
    "856 40 $u https://example.org/b1",
    "880 10 $6 245-01/(N $a Соль",
    '999 ## $& "odd" code',
)


def book(number, title=None, *more, **options):
    return binary(f"001 b{number}", *more, f"245 10 $a {title or f'Title {number}'}", **options)


def collection(records):
    return f'<?xml version="1.0"?>\n<collection {SLIM}>\n' + "\n".join(records) + "\n</collection>\n"


BOOKS = [book(n) for n in range(30)]
WHOLE = b"".join(BOOKS)
XML_BOOKS = [marc(f"001 b{n}", f"245 10 $a Title {n}", attributes="") for n in range(30)]
XML = collection(XML_BOOKS)
TITLES = {f"b{n}": f"Title {n}" for n in range(30)}


@pytest.fixture
def harvest(workspace):
    def run(content, *arguments, expect=0, **keys):
        workspace.write("dump", content)
        workspace.source(type="marc", path="dump", **keys)
        return " ".join(workspace.run(*arguments, expect=expect).text.split())

    return run


def test_both_forms_give_the_same_record_and_mods(workspace, harvest, check_mods):
    results = []
    for content in (binary(*LINES), marc(*LINES).replace('code="&">mp; ', 'code="&amp;">')):
        harvest(content, load=["json", "mods"], fields={"lcsh": "datafield[@tag='650'][@ind2='0']/subfield"})
        record = workspace.records()["b1"]
        check_mods(mods := etree.parse(next((workspace.output / "s" / "mods").rglob("*.xml"))))
        del record["fields"]["leader"]
        results.append((record, [one.text for one in mods.iterfind("{*}*/{*}*") if one.text]))
    assert results[0] == results[1]
    assert (record["title"], record["date"]) == ("Salt & <pepper> : a history", "1923")
    assert (record["url"], record["fields"]["lcsh"]) == ("https://example.org/b1", ["Salt", "Germany."])


PREFIXED = XML.replace("<", "<m:").replace("<m:/", "</m:").replace("<m:?", "<?").replace("xmlns", "xmlns:m")
SAVED = {
    "gzip": gzip.compress(WHOLE),
    "line breaks between records": b"\xef\xbb\xbf" + b"\r\n".join(BOOKS) + b"\r\n\x1a",
    "holdings between records": b"".join(one + book(n, "Shelf", kind="x") for n, one in enumerate(BOOKS)),
    "MARCXML": XML,
    "gzipped MARCXML": gzip.compress(XML.encode()),
    "prefixes": PREFIXED,
    "no namespace": XML.replace(SLIM, ""),
    "UTF-16": XML.encode("utf-16"),
    "comments": collection([f"<!-- {marc('001 old')} -->", *XML_BOOKS]),
    "envelopes": collection(f"<record><header/><metadata>{one}</metadata></record>" for one in XML_BOOKS),
}


@pytest.mark.parametrize("block", [97, 1 << 20])
@pytest.mark.parametrize("saved", SAVED)
def test_a_file_gives_the_same_records_however_it_was_saved(workspace, harvest, monkeypatch, saved, block):
    for reader in (binary_reader, marcxml):
        monkeypatch.setattr(reader, "BLOCK", block)
    harvest(SAVED[saved])
    assert workspace.titles() == TITLES


@pytest.mark.parametrize(
    ("written", "title"),
    [
        ("Caf\xe2e \xa1\xe2od\xe2z", "Café Łódź"),
        ("\x1b(NmIR I\x1b(B 2", "Мир и 2"),
        ("\x1b)N\xed\xc9\xd2\x1b)!E \xe8a", "Мир ä"),
        ("\x1b$1!0!\x1b(B H\x1bb2\x1bsO", "一 H₂O"),
        ("\x1b(3e\x8eG\x1b(B", "م\u200cا"),
        ("\x88The \x89sign &#x2603;", "The sign ☃"),
    ],
)
def test_marc8_is_read(workspace, harvest, written, title):
    harvest(book(1, written, coding=" ", encoding="latin-1"))
    assert workspace.titles() == {"b1": title}


def test_the_bytes_outweigh_the_leader_and_an_encoding_can_be_named(workspace, harvest):
    converted = (
        book(2, "Köln", encoding="latin-1").decode("latin-1").encode()
    )  # its lengths are now too small
    harvest(book(1, "Köln", coding=" ") + converted + book(3, "Köln\x07!", encoding="latin-1"))
    assert workspace.titles() == {"b1": "Köln", "b2": "Köln", "b3": "Köln !"}
    harvest(book(1, "Мир", coding=" ", encoding="cp1251"), encoding="windows-1251")
    assert workspace.titles() == {"b1": "Мир"}


def test_fields_may_be_stored_in_another_order_than_the_directory(workspace, harvest):
    record = binary("245 10 $a Title", "001 b1")
    harvest(record[:24] + record[36:48] + record[24:36] + record[48:])
    assert workspace.titles() == {"b1": "Title"}


def test_a_field_without_its_indicators_or_first_code_loses_no_text(workspace, harvest):
    odd = book(1, None, "500 ## $a Note", "520 ##Summary $b More").replace(b"  \x1faNote", b"\x1fa\x1faNote")
    harvest(odd, load=["json", "mods"])
    fields = workspace.records()["b1"]["fields"]
    assert (fields["500a"], fields["520?"], fields["520b"]) == (["Note"], ["Summary"], ["More"])


def test_another_field_can_be_the_id(workspace, harvest):
    for content in (binary("907 ## $a .b17"), marc("907 ## $a .b17")):
        assert "record 1: It has no 001" in harvest(content, expect=1)
        harvest(content, id="907$a")
        assert list(workspace.records()) == [".b17"]


def with_book(damaged):
    return b"".join([*BOOKS[:5], damaged, *BOOKS[6:]])


AT_BYTE = f"at byte {len(b''.join(BOOKS[:5]))}"
DAMAGED = {
    "length": (with_book(b"XXXXX" + BOOKS[5][5:]), AT_BYTE),
    "directory": (with_book(BOOKS[5][:24] + b"#" * 12 + BOOKS[5][36:]), AT_BYTE),
    "bytes lost": (with_book(BOOKS[5].replace(b"Title", b"T")), AT_BYTE),
    "end lost": (with_book(BOOKS[5][:-6]), AT_BYTE),
    "start lost": (with_book(BOOKS[5][30:]), AT_BYTE),
    "XML tag": (XML.replace("Title 5</subfield>", "Title 5</sub>"), "at line 8"),
    "XML end lost": (XML.replace("Title 5</subfield></datafield></record>", "Tit"), "at line 8"),
    "XML start lost": (XML.replace(XML_BOOKS[5], XML_BOOKS[5][4:]), "after line 7"),
}


@pytest.mark.parametrize("fault", DAMAGED)
def test_a_damaged_record_fails_alone_and_is_not_deleted(workspace, harvest, fault):
    content, position = DAMAGED[fault]
    harvest(content, expect=1)
    assert workspace.titles() == {id: title for id, title in TITLES.items() if id != "b5"}
    (problem,) = workspace.problems().values()
    assert problem["reason"] == "DAMAGED_RECORD"
    assert position in problem["detail"]
    assert "record 6" in problem["id"] + problem["detail"]
    harvest(WHOLE)
    for _ in range(2):
        harvest(content, expect=1)
        assert workspace.titles() == TITLES
    harvest(WHOLE)
    assert not workspace.problems()


@pytest.mark.parametrize("seed", range(12))
def test_no_damage_deletes_a_record_or_passes_unnoticed(workspace, harvest, seed):
    choose = random.Random(seed)
    harvest(WHOLE)
    start, length = choose.randrange(len(WHOLE) - 200), choose.randrange(1, 200)
    filler = choose.choice([b"", b"\0" * length, choose.randbytes(length + 1)])
    harvest(damaged := WHOLE[:start] + filler + WHOLE[start + length :], expect=None)
    if not all(
        one + b"\x1d" in BOOKS or one[:5] == b"%05d" % (len(one) + 1) for one in damaged.split(b"\x1d")[:-1]
    ):
        assert workspace.problems()
        assert workspace.records().keys() >= TITLES.keys()


@pytest.mark.parametrize(
    ("content", "sentence"),
    [
        (WHOLE[:-100], "is cut off"),
        (gzip.compress(WHOLE)[:-12], "damaged or cut off"),
        (XML[:-200], "at line"),
        (XML[: XML.index(XML_BOOKS[28])], "is cut off"),
        (XML[: XML.index(XML_BOOKS[28]) - 1], "is cut off"),
        (WHOLE.replace(b"b28", b"b27"), "Two different records have the id b27"),
        (b"", "holds no records"),
        (collection([]), "holds no records"),
        (zipped({"a.mrc": WHOLE}), "is a zip file"),
        (MAINTENANCE, "is an HTML page"),
        ("id,title\n1,A\n", "neither ISO 2709 nor MARCXML"),
    ],
    ids=range(11),
)
def test_a_bad_file_deletes_nothing(workspace, harvest, content, sentence):
    harvest(WHOLE)
    assert sentence in harvest(content, expect=1)
    assert workspace.titles() == TITLES


def test_later_runs_follow_the_file(workspace, harvest):
    harvest(WHOLE)
    harvest(WHOLE)
    assert workspace.counts() == {"unchanged": 30}
    harvest(b"".join([book(0, status="d"), book(1, "New"), *BOOKS[3:]]))
    assert workspace.counts() == {"unchanged": 27, "changed": 1, "deleted": 2}
    harvest(XML.replace("00000n", "00000d", 4))
    assert set(TITLES) - set(workspace.records()) == {"b0", "b1", "b2", "b3"}
    before = workspace.records()
    harvest("", "--offline", exclude={"id": ["b9"]})
    assert before.keys() - workspace.records().keys() == {"b9"}


def test_a_file_of_changes_deletes_only_what_it_says(workspace, harvest):
    harvest(WHOLE, changes_only=True)
    harvest(book(0, status="d") + book(1, "Title, new"), changes_only=True)
    assert workspace.titles() == {id: title for id, title in TITLES.items() if id != "b0"} | {
        "b1": "Title, new"
    }


def test_updates_beside_a_full_export_apply_whatever_their_names(workspace):
    old, new = "005 20200101000000.0", "005 20210101000000.0"
    workspace.write("in/full.mrc", b"".join(book(n, None, old) for n in range(5)))
    workspace.write("in/daily.mrc", book(0, "Title, new", new) + book(1, None, new, status="d"))
    workspace.write(
        "in/later.mrc", book(2, status="d") + book(3, None, old, status="d") + book(3, "Title, back", old)
    )
    workspace.source(type="marc", path="in").run()
    assert workspace.titles() == {"b0": "Title, new", "b3": "Title, back", "b4": "Title 4"}


def test_objects_hold_the_source_bytes_and_outlast_the_ledger(workspace, harvest):
    harvest(BOOKS[0], load=["json", "ocfl"])
    before, repository = workspace.records(), Ocfl(workspace.output / "repository")
    shutil.rmtree(workspace.output / "s")
    harvest(BOOKS[1], load=["json", "ocfl"], changes_only=True)
    assert workspace.records()["b0"] == before["b0"]
    assert (repository.records()["b0"].streams["SOURCE"], repository.records()["b0"].versions) == (
        BOOKS[0],
        1,
    )


def test_two_catalogues_with_one_number_are_a_problem(workspace, harvest):
    harvest(book(1, "Ours", "003 A", "005 20200101") + book(1, "Theirs", "003 B", "005 20210101"), expect=1)
    assert "'Ours' and 'Theirs'" in workspace.problems()["b1"]["detail"]


def test_records_can_be_fetched_previewed_and_pushed(workspace, serve):
    web = serve({"/dump.mrc.gz": gzip.compress(WHOLE)})
    workspace.source(type="marc", url=f"{web.url}/dump.mrc.gz", push=LOCAL)
    assert "Title 0" in workspace.haywain("preview", "s").text
    service = Service(workspace)
    try:
        assert service.push("/s", book(77), type="application/marc").status < 300
        assert service.push("/s", book(78)[:-3], type="application/marc").status >= 400
    finally:
        service.stop()
    workspace.run()
    assert workspace.titles() == TITLES | {"b77": "Title 77"}


def test_the_public_files_give_what_pymarc_reads_and_valid_mods(workspace, corpus, mods_schema):
    files = [file for file in (corpus / "marc").iterdir() if file.suffix != ".tsv"]
    sources = {file.name: {"type": "marc", "path": str(file), "load": ["json", "mods"]} for file in files}
    sources["bad_utf_byte.utf8.marc"]["id"] = "300a"  # its only field
    workspace.configure(sources).run()
    for file in files:
        records, documents = (
            workspace.records(file.name),
            (workspace.output / file.name / "mods").rglob("*.xml"),
        )
        assert [mods_schema.assertValid(etree.parse(one)) for one in documents] == [None] * len(records)
        if file.name.startswith("bad_utf"):
            assert list(records) == ["This is a bad byte: 'À' and another: '€'"]
            continue
        data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        theirs = (
            pymarc.parse_xml_to_array(str(file)) if file.suffix == ".xml" else list(pymarc.MARCReader(data))
        )
        theirs = [one for one in theirs if one.leader[5] != "d"]
        assert len(records) == len(theirs) > 0
        for their in theirs:
            record, expected = records[their["001"].data.strip()], {}
            for field in their.fields:
                is_private = field.tag in ("541", "561", "583", "590") and field.indicator1 == "0"
                for code, text in () if is_private else field.subfields or ():
                    if field.tag + code not in ("583x", "852x", "856x", "866x"):
                        expected.setdefault(field.tag + code.lower(), []).append(
                            normalize("NFC", text.strip())
                        )
            for name, texts in expected.items():
                assert [normalize("NFC", one) for one in record["fields"].get(name, [])] == [
                    *filter(None, texts)
                ]
            assert record["title"]
    assert workspace.titles("test_data.utf8.mrc") == workspace.titles("test_data.utf8.marc.xml")
    assert workspace.titles("one-marc8.mrc")["2196384"].startswith("Por uma outra globalização")


OLD, NEW = "005 20200101000000.0", "005 20210101000000.0"


def legacy(number, title, coding=" "):
    return book(number, title, coding=coding, encoding="latin-1")


@pytest.mark.parametrize("title", ["Les misérables", "Café noir", "España"])
def test_text_that_may_not_be_marc8_needs_its_encoding_named(workspace, harvest, title):
    harvest(legacy(1, title), expect=1)
    assert "`encoding`" in workspace.problems()["b1"]["detail"]
    harvest(legacy(1, title), encoding="windows-1252")
    assert workspace.titles() == {"b1": title}
    harvest(book(1, f"{title} à deux"), encoding="windows-1252")  # the catalogue has moved to UTF-8
    assert workspace.titles() == {"b1": f"{title} à deux"}


def test_marc8_is_known_by_the_rest_of_the_file_and_despite_the_leader(workspace, harvest):
    harvest(legacy(1, "Mu\xe4noz") + legacy(2, "Caf\xe2e") + legacy(3, "K\xe8oln", "a"))
    assert workspace.titles() == {"b1": "Muñoz", "b2": "Café", "b3": "Köln"}


@pytest.mark.parametrize("changes_only", [True, False])
def test_an_older_copy_never_replaces_the_stored_one(workspace, changes_only):
    workspace.write("in/a.mrc", b"".join(book(n, None, OLD) for n in range(3)))
    workspace.write("in/b.mrc", book(0, "Title, new", NEW) + book(1, None, NEW, status="d"))
    workspace.source(type="marc", path="in", changes_only=changes_only).run()
    workspace.run("--full")
    (workspace.folder / "in/b.mrc").unlink()
    for _ in range(2):
        workspace.run(expect=int(not changes_only))
        assert workspace.titles() == {"b0": "Title, new", "b2": "Title 2"}
    workspace.run("--accept-deletions")
    assert workspace.titles()["b0"] == ("Title, new" if changes_only else "Title 0")


def test_a_file_of_changes_without_005_is_applied_once(workspace):
    workspace.write("in/a.mrc", b"".join(BOOKS[:3]))
    workspace.source(type="marc", path="in", changes_only=True).run()
    update = workspace.write("in/b.mrc", book(0, "Title, new") + book(1, status="d"))
    workspace.run()
    update.unlink()
    workspace.run()
    assert workspace.titles() == {"b0": "Title, new", "b2": "Title 2"}


def test_another_id_replaces_the_records_of_files_that_have_gone_too(workspace, harvest):
    harvest(b"".join(book(n, None, f"907 ## $a s{n}") for n in range(30)), changes_only=True)
    for keys, letter in (({"id": "907a"}, "s"), ({"id": "907a"}, "s"), ({}, "b")):
        harvest(book(0, "Title, new", "907 ## $a s0"), changes_only=True, **keys)
        assert workspace.titles() == {f"{letter}{n}": f"Title {n}" if n else "Title, new" for n in range(30)}


@pytest.mark.parametrize("order", ["before", "after", "next run"])
def test_only_its_own_deletion_deletes_a_record(workspace, harvest, order):
    ours, theirs = book(1, "Ours", "003 A", OLD), book(1, None, "003 B", NEW, status="d")
    harvest(ours, changes_only=True)
    content = {"before": theirs + ours, "after": ours + theirs, "next run": theirs}[order]
    assert "shows another record" in harvest(content, changes_only=True, expect=1)
    harvest(ours + book(1, None, NEW, status="d", kind="z") + book(2, kind="z"), changes_only=True)
    assert workspace.titles() == {"b1": "Ours"}


def test_copies_that_no_005_puts_in_order_are_reported(workspace):
    workspace.write("in/9.mrc", b"".join(book(n, None, OLD) for n in range(4)))
    workspace.write("in/10.mrc", book(0, "Title, new", "005 2021-01-01T00:00:00") + book(1, status="d"))
    workspace.write("in/1.mrc", book(2, None, OLD, status="d"))
    workspace.source(type="marc", path="in").run()
    assert workspace.titles() == {"b0": "Title, new", "b3": "Title 3"}
    workspace.write("in/2.mrc", book(3, status="d"))
    assert "no 005 says which is newer" in " ".join(workspace.run(expect=1).text.split())
    workspace.write("in/2.mrc", book(3, "Undated"))
    workspace.run(expect=1)
    assert workspace.problems()["b3"]["reason"] == "DUPLICATE_ID"


@pytest.mark.parametrize("form", [binary, marc])
def test_what_is_marked_as_private_is_not_published(workspace, harvest, form):
    private = ["541 0# $a secret", "880 0# $6 541-01 $a secret", "852 ## $x secret", "856 ## $x secret"]
    public = ["561 1# $a Shown", "583 ## $a Rebound $x secret", "650 #0 $a Salt $x History"]
    record = form("001 b1", "245 10 $a Title", *private, *public)
    harvest(record, load=["json", "mods", "common"], fields={"all": ".//subfield"})
    assert workspace.records()["b1"]["fields"]["all"] == ["Title", "Shown", "Rebound", "Salt", "History"]
    outputs = [*(workspace.output / "s").glob("*.jsonl"), *(workspace.output / "s").rglob("*.xml")]
    assert len(outputs) >= 3
    assert not [file for file in outputs if "secret" in file.read_text()]
    harvest(form("001 b1", "200 1# $a Titre", "541 0# $a Translated"))  # UNIMARC
    assert workspace.records()["b1"]["fields"]["541a"] == ["Translated"]


def test_marcxml_from_any_source_loses_its_private_parts():
    wrapped = f"<envelope>{marc('245 10 $a Title', '561 0# $a secret')}</envelope>"
    describe(record := Record("b1"), etree.fromstring(wrapped))
    assert record.title == "Title"
    assert "secret" not in repr(record)


@pytest.mark.parametrize(("name", "stamp"), [("a", [OLD]), ("z", [OLD]), ("z", [])])
def test_a_deletion_outlasts_its_file_but_an_absence_does_not(workspace, name, stamp):
    books = [book(n, None, *stamp) for n in range(3)]
    workspace.write("in/full.mrc", b"".join(books))
    workspace.source(type="marc", path="in").run()
    workspace.write("in/full.mrc", b"".join(books[:2]))
    update = workspace.write(f"in/{name}.mrc", book(1, None, *stamp, status="d"))
    workspace.run()
    workspace.run("--full")
    update.unlink()
    workspace.write("in/full.mrc", b"".join(books))
    workspace.run(expect=1)
    assert set(workspace.records()) == {"b0", "b2"}
    workspace.run("--accept-deletions")
    assert len(workspace.records()) == 3


def test_another_catalogues_record_does_not_replace_the_stored_one(workspace, harvest):
    harvest(book(1, "Ours", "003 A", OLD), changes_only=True)
    for _ in range(2):
        theirs = binary("001 b1", NEW, "245 10 $a Theirs", "003 B")  # a control field may come last
        harvest(theirs, changes_only=True, expect=1)
        assert workspace.titles() == {"b1": "Ours"}
    workspace.run("--accept-deletions")
    assert workspace.titles() == {"b1": "Theirs"}


@pytest.mark.parametrize("subject", ["Müller", "Война и мир"])
def test_a_record_may_have_fields_in_utf8_and_in_marc8(workspace, harvest, subject):
    field = f"650 #0 $a {subject.encode().decode('latin-1')}"
    harvest(book(1, "Caf\xe2e", field, coding=" ", encoding="latin-1"))
    assert (workspace.titles(), workspace.records()["b1"]["fields"]["650a"]) == ({"b1": "Café"}, [subject])


def test_text_that_is_not_western_is_not_repaired_as_such(workspace, harvest):
    harvest(content := book(1, "Война и мир", encoding="cp1251"), expect=1)
    assert "`encoding`" in workspace.problems()["b1"]["detail"]
    harvest(content, encoding="windows-1251")
    assert workspace.titles() == {"b1": "Война и мир"}


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_marcxml_that_declares_latin1_may_be_utf8(workspace, harvest, encoding):
    harvest(
        ('<?xml version="1.0" encoding="ISO-8859-1"?>' + marc("001 b1", "245 10 $a Café")).encode(encoding)
    )
    assert workspace.titles() == {"b1": "Café"}


def test_zeros_in_place_of_a_record_delete_nothing(workspace, harvest):
    harvest(WHOLE + bytes(500))
    harvest(b"".join(BOOKS[:-1]) + bytes(len(BOOKS[-1])), expect=1)
    assert workspace.titles() == TITLES


def test_the_envelope_of_a_saved_response_counts(workspace, harvest):
    def saved(*parts):
        return f"<response>{''.join(f'<record>{part}</record>' for part in parts)}</response>"

    one, two = (marc(f"001 b{n}", "245 10 $a T") for n in (1, 2))
    harvest(
        saved(f'<header status="deleted"/><metadata>{one}</metadata>', f"<header/><metadata>{two}</metadata>")
    )
    assert set(workspace.records()) == {"b2"}
    harvest(
        saved(f"<recordData>{one}</recordData>", "<recordData><diagnostic>Busy</diagnostic></recordData>"),
        expect=1,
    )
    assert "b2" in workspace.records()


@pytest.mark.parametrize("changes_only", [False, True])
@pytest.mark.parametrize("stamp", [[OLD], []])
@pytest.mark.parametrize("is_older", [False, True])
def test_a_deletion_outlasts_its_file_and_the_ledger(workspace, changes_only, stamp, is_older):
    workspace.write("in/full.mrc", b"".join(book(n, None, *stamp) for n in range(3)))
    workspace.source(type="marc", path="in", changes_only=changes_only).run()
    older = (ledger := workspace.output / "s" / "ledger.sqlite").read_bytes()
    update = workspace.write("in/update.mrc", book(1, None, *stamp, status="d"))
    workspace.run()
    update.unlink()
    ledger.write_bytes(older) if is_older else ledger.unlink()
    for _ in range(2):
        workspace.run(expect=0 if changes_only or is_older else 1)
        assert set(workspace.records()) == {"b0", "b2"}
    workspace.write("in/update2.mrc", book(1, "Back", "005 20240101000000.0"))
    workspace.run()
    ledger.unlink()
    workspace.run(expect=None)
    assert "b1" in workspace.records()


def test_a_record_that_is_sent_again_and_stays_deleted_is_named(workspace):
    workspace.source(type="marc", path="u.mrc", changes_only=True)
    for content in (book(1, None, OLD) + book(2, None, OLD), book(2, None, OLD, status="d")):
        workspace.write("u.mrc", content)
        workspace.run()
    workspace.write("u.mrc", book(2, None, OLD))
    assert "stay deleted" in workspace.run().text
    workspace.write("u.mrc", book(2, None, NEW))
    assert "stay deleted" not in workspace.run().text and len(workspace.records()) == 2


def test_a_record_that_an_old_deletion_outranks_is_named(workspace):
    workspace.write("in/2020.mrc", book(1, None, OLD) + book(2, None, OLD))
    workspace.write("in/deletes.mrc", book(2, None, status="d"))
    assert "stay deleted" not in workspace.source(type="marc", path="in", changes_only=True).run().text
    workspace.write("in/2021.mrc", book(2, None, NEW))
    assert "stay deleted" in workspace.run().text


SALT = ("Salt : a history", fixed("s1923"), "100 1# $a Müller, Jörg")
BIRDS = ("Birds of Kent", fixed("s1923"), "100 1# $a Lee, Ann")


@pytest.mark.parametrize("stamps", [(OLD, NEW), (NEW, OLD)])
@pytest.mark.parametrize("way", ["one file", "far apart", "next run", "changes only"])
def test_another_book_with_the_same_001_and_008_is_no_update(workspace, harvest, stamps, way):
    first, second = book(1, *SALT, stamps[0]), book(1, *BIRDS, stamps[1])
    between = b"".join(book(n) for n in range(2, 700)) if way == "far apart" else b""
    keys = {"changes_only": way == "changes only"}
    if way in ("next run", "changes only"):
        harvest(first, **keys)
    content = second if keys["changes_only"] else first + between + second
    for _ in range(2):
        harvest(content, expect=1, **keys)
        assert "b1 for 'Salt : a history' and 'Birds of Kent'" in workspace.summary()["cause"]
        assert workspace.titles()["b1"] == SALT[0]
    for options in (["--accept-deletions"], ["--full"]):
        workspace.run(*options)
        assert workspace.titles()["b1"] == (BIRDS if stamps[1] == NEW else SALT)[0]


@pytest.mark.parametrize(
    "edited", [("Salt", *BIRDS[1:]), (BIRDS[0], *SALT[1:]), (*BIRDS, "020 ## $a 9780306406157")]
)
def test_an_update_may_change_much_of_a_record(workspace, harvest, edited):
    harvest(book(1, *SALT, "020 ## $a 9780306406157", OLD) + book(1, *edited, NEW))
    assert workspace.titles() == {"b1": edited[0]}


def test_two_works_with_one_title_and_number(workspace, harvest):
    leeds = book(1, "Annual report", "005 20200101000000.0", "110 2# $a Leeds Library", "260 ## $b Leeds")
    york = book(1, "Annual report", "005 20210101000000.0", "110 2# $a York Museum", "260 ## $b York Press")
    assert "(York Museum, York Press)" in harvest(leeds + york, expect=1)
    assert workspace.records()["b1"]["fields"]["publisher"] == ["Leeds"]


def test_a_new_ledger_lacks_the_changes_that_were_cleared_away(workspace, harvest):
    harvest(WHOLE, changes_only=True)
    shutil.rmtree(workspace.output)
    assert "lost with its ledger" in harvest(book(99), changes_only=True, expect=1)


@pytest.mark.parametrize("encoding", [None, "marc-8", "windows-1252"])
def test_unimarc_in_iso_5426_is_refused_by_that_name(workspace, encoding):
    record = binary("001 b1", "100 ## $a 19950101d1995    m  y0frey0103    ba", "200 1# $a Les mis~erables")
    workspace.write("a.mrc", record.replace(b"~", b"\xc2"))
    result = workspace.source(type="marc", path="a.mrc", encoding=encoding).run(expect=1)
    assert "ISO 5426" in " ".join(result.text.split())


@pytest.mark.parametrize("is_binary", [True, False])
def test_the_charset_of_a_response_counts_also_when_it_comes_later(workspace, serve, is_binary):
    lines = ("001 b1", "245 10 $a D~jiny")
    body = (binary(*lines) if is_binary else marc(*lines).encode()).replace(b"~", "ě".encode("cp1250"))
    web = serve({"/a": Reply(body, headers={"Content-Type": "application/marc"})})
    workspace.source(type="marc", url=f"{web.url}/a").run(expect=None)
    web.routes["/a"] = Reply(body, headers={"Content-Type": "application/marc; charset=windows-1250"})
    workspace.run()
    assert workspace.records()["b1"]["title"] == "Dějiny"


def test_a_deletion_with_an_older_005_is_named(workspace):
    workspace.write("in/a.mrc", book(1, None, NEW))
    workspace.write("in/b.mrc", book(1, None, OLD, status="d"))
    said = " ".join(workspace.source(type="marc", path="in").run().text.split())
    assert "deletions are ignored" in said and "such as b1" in said and list(workspace.records()) == ["b1"]


@pytest.mark.parametrize("ending", ["removed", "changes_only", "deleted"])
@pytest.mark.parametrize("stamp", [(), ("005 20200101000000.0",)])
def test_a_second_full_export_in_the_folder_that_lacks_a_record(workspace, ending, stamp):
    books = [book(n, None, *stamp) for n in range(30)]
    workspace.write("d/full1.mrc", b"".join(books[:29]))
    workspace.write("d/full2.mrc", b"".join(books))
    workspace.source(type="marc", path="d").run()
    workspace.write("d/full3a.mrc", b"".join(books[1:15]))
    workspace.write("d/full3b.mrc", b"".join(books[15:]))
    for _ in range(2):
        said = " ".join(workspace.run(expect=1).text.split())
        assert "repeat most of full2.mrc" in said and "(1, such as b0)" in said
    if ending == "removed":
        for number in (1, 2):
            (workspace.folder / f"d/full{number}.mrc").unlink()
    elif ending == "deleted":
        workspace.write("d/gone.mrc", books[0][:5] + b"d" + books[0][6:])
    workspace.source(type="marc", path="d", changes_only=ending == "changes_only").run()
    assert len(workspace.records()) == 29 + (ending == "changes_only")


def test_an_update_of_most_records_is_no_full_export(workspace):
    workspace.write("d/full.mrc", b"".join(book(n, None, "005 20200101000000.0") for n in range(30)))
    for name, count in (("update1", 12), ("update2", 9)):
        workspace.write(
            f"d/{name}.mrc", b"".join(book(n, None, "005 20210101000000.0") for n in range(count))
        )
    workspace.write("d/update3.mrc", b"".join(book(n, None, "005 20220101000000.0") for n in range(25)))
    workspace.source(type="marc", path="d").run()
    assert workspace.titles() == TITLES


def test_deletions_that_remove_nothing_are_named_in_a_file_of_changes(workspace):
    workspace.write("a.mrc", book(1, None, NEW))
    workspace.source(type="marc", path="a.mrc", changes_only=True).run()
    workspace.write("a.mrc", book(1, None, OLD, status="d") + book("01", None, NEW, status="d"))
    said = " ".join(workspace.run().text.split())
    assert "later 005 (1, such as b1)" in said and "no record has their id (1, such as b01)" in said
    assert list(workspace.records()) == ["b1"]


def test_a_record_in_a_national_format_fails_alone(workspace):
    formats = ("MARC21", "Intermarc", "danMARC2")
    books = "".join(marc(f"001 {one}", "245 10 $a Map", attributes=f'format="{one}"') for one in formats)
    workspace.write("a.xml", f'<collection xmlns="info:lc/xmlns/marcxchange-v2">{books}</collection>')
    workspace.source(type="marc", path="a.xml").run(expect=1)
    assert list(workspace.records()) == ["MARC21"]
    assert "It is in Intermarc" in workspace.problems()["Intermarc"]["detail"]
