import shutil
import struct

import pytest

from tests.nodes.sources.escenic.exports import (
    assert_reads_back,
    document,
    export,
    inline,
    item,
    picture,
    png,
    reasons,
    snapshot,
    written,
)
from tests.support.workspace import PROJECT

THUMBNAIL = b"\xff\xe1\x00\x08\xff\xd8\x00\x00\xff\xd9"
JPEG = b"\xff\xd8" + THUMBNAIL + b"\xff\xda\x00\x02" + b"scan" * 50 + b"\xff\xd9"


def box(kind, size):
    return struct.pack(">I", size + 8) + kind + b"\0" * size


MP4 = box(b"ftyp", 16) + box(b"mdat", 500) + box(b"moov", 100)


def test_the_example_shows_every_characterisation(workspace):
    shutil.copytree(PROJECT / "examples" / "escenic", workspace.folder, dirs_exist_ok=True)
    keys = {"exclude_sections": ["*weather*"], "anchors_feed": "feed.xml", "load": ["json", "mods", "ocfl"]}
    workspace.source(type="escenic", path="export", **keys).run()
    assert reasons(workspace) == {
        "gazette:2003": "MISSING_BINARIES",
        "gazette:1007": "EXCLUDED_BY_SECTION",
        "gazette:1008": "DRAFT_OR_DELETED",
        "gazette:1004": "MISSING_RELATIONS",
        "gazette:1005": "MISSING_RELATIONS",
        "gazette:1006": "MISSING_INLINE_RELATIONS",
        "gazette:1003": "RELATIONS_CANNOT_BE_REPLACED",
    }
    assert workspace.counts() == {"new": 4, "excluded": 7}
    assert workspace.summary()["counts"]["announced"] == 11
    assert list(written(workspace))[4:] == ["2001", "1001", "2002", "1002"]
    assert len(list((workspace.output / "s" / "mods").iterdir())) == 4
    stored = {path.read_bytes() for path in (workspace.output / "repository").rglob("*") if path.is_file()}
    assert (workspace.folder / "export/images/ford.png").read_bytes() in stored
    assert_reads_back(workspace)

    before = snapshot(workspace)
    for arguments in ([], ["--offline"], ["--full"]):
        workspace.run(*arguments)
        assert workspace.counts() == {"unchanged": 4, "excluded": 7}
        assert snapshot(workspace) == before


def test_a_file_that_is_absent_empty_or_damaged_is_missing(workspace):
    sound = {"a.png": png(), "b.jpg": JPEG, "c.jpg": JPEG + b"trailer", "d.mp4": MP4, "misnamed.jpg": png()}
    faulty = {
        "empty.png": b"",
        "cut.png": png()[:-20],
        "flipped.png": png()[:60] + b"?" + png()[61:],
        "cut.jpg": JPEG[:-30],
        "page.jpg": b"<html>Not found</html>",
        "zeros.jpg": bytes(500),
        "cut.gif": b"GIF89a" + b"data" * 9,
        "cut.mp4": MP4[:300],
        "unindexed.mp4": MP4[:-108],
    }
    for name, content in (sound | faulty).items():
        workspace.write(f"export/{name}", content)
    items = [picture(name, name) for name in (*sound, *faulty, "absent.png")]
    export(workspace, *items, item("nameless", type="picture")).run()
    assert reasons(workspace) == dict.fromkeys([*faulty, "absent.png", "nameless"], "MISSING_BINARIES")
    assert set(written(workspace)) == set(sound)


def test_ids_can_be_listed_as_missing_their_binaries(workspace):
    workspace.write("export/a.png", png())
    result = export(
        workspace, *(picture(id, "a.png") for id in "123"), missing_binaries=["x:1", 2, "y:3"]
    ).run()
    assert "check their spelling: y:3\n" in result.text
    assert reasons(workspace) == {"1": "MISSING_BINARIES", "2": "MISSING_BINARIES"}


def test_a_location_cannot_leave_the_export(workspace):
    outside = workspace.write("private.png", png())
    workspace.write("export/items.xml", "")
    (workspace.folder / "export" / "link.png").symlink_to(outside)
    ways = [
        "../private.png",
        "..\\private.png",
        "%2e%2e/private.png",
        outside,
        f"file://{outside}",
        "link.png",
    ]
    ways += ["a" * 5000, "%00.png"]
    export(workspace, *(picture(number, way) for number, way in enumerate(ways))).run()
    assert list(reasons(workspace).values()) == ["MISSING_BINARIES"] * len(ways)


def test_a_location_is_found_as_people_write_it(workspace):
    workspace.write("export/img/Café 1.png", png())
    ways = ["img\\Café 1.png", "img/Caf%C3%A9%201.png", "IMG/cafe\u0301 1.PNG", "/var/escenic/img/Café 1.png"]
    export(workspace, *(picture(number, way) for number, way in enumerate(ways))).run()
    assert workspace.counts() == {"new": 4}
    assert_reads_back(workspace)


def test_supplying_a_file_brings_back_all_that_depended_on_it(workspace):
    export(workspace, item("a", ["b"]), item("b", body=inline("p")), picture("p", "p.png")).run()
    assert workspace.problems()["x:a"]["detail"] == (
        "It needs x:b, which needs x:p, which is excluded as MISSING_BINARIES: "
        "Its file p.png is not within the export; put it there and run again."
    )
    file = workspace.write("export/p.png", png())
    workspace.run()
    assert (workspace.counts(), list(written(workspace))) == ({"new": 3}, ["p", "b", "a"])

    file.write_bytes(png(7))
    workspace.run()
    assert workspace.counts() == {"changed": 1, "unchanged": 2}
    assert (workspace.output / "s/syndication/p.png").read_bytes() == png(7)

    file.write_bytes(b"")
    workspace.run()
    assert workspace.counts() == {"excluded": 3}
    assert list((workspace.output / "s/syndication").iterdir()) == []


@pytest.mark.parametrize("pattern", ["*kairos*", "%kairos%", "NEWS_KAIROS_?"])
def test_only_the_home_section_excludes(workspace, pattern):
    workspace.write(
        "export/later.xml",
        document('<section source="x" sourceid="9" dbid="4" unique-name="news_kairos_2"/>'),
    )
    export(
        workspace,
        item("home", home="news_kairos_1"),
        item("also", more='<section-ref unique-name="news_kairos_1"/>'),
        item("old", home=None, more='<section uniquename="news_kairos_1" homeSection="yes"/>'),
        item("sourced", home=None, more='<section-ref source="x" sourceid="9" home-section="true"/>'),
        item("dbid", home=None, more='<section-ref dbid="4" home-section="true"/>'),
        item("ref", home=None, more='<section-ref id-ref="k" home-section="true"/>'),
        '<section id="k"><unique-name>news_kairos_3</unique-name></section>',
        exclude_sections=[pattern],
    ).run()
    assert reasons(workspace) == dict.fromkeys(
        ["home", "old", "sourced", "dbid", "ref"], "EXCLUDED_BY_SECTION"
    )


def test_the_first_reason_in_order_is_the_one_given(workspace):
    copies = inline("ok") * 2
    export(
        workspace,
        picture("1", "none.png", home="out", state="draft", needs=["none"]),
        item("2", ["none"], home="out", state="draft"),
        item("3", ["none"], state="draft"),
        item("3b", state="Deleted"),
        item("4", ["none"], inline("none") + copies),
        item("5", body=inline("none") + copies),
        item("5b", body=copies),
        item("ok", state="approved"),
        exclude_sections=["out"],
    ).run()
    assert reasons(workspace) == {
        "1": "MISSING_BINARIES",
        "2": "EXCLUDED_BY_SECTION",
        "3": "DRAFT_OR_DELETED",
        "3b": "DRAFT_OR_DELETED",
        "4": "MISSING_RELATIONS",
        "5": "MISSING_INLINE_RELATIONS",
        "5b": "RELATIONS_NEEDS_REPLACEMENT",
    }


def test_the_corpus_is_read(workspace, corpus):
    for name in ("adressa-section-refs.xml", "adressa-legacy-sections.xml"):
        workspace.source(type="escenic", path=str(corpus / "escenic" / name)).run()
        assert reasons(workspace) == {"escenic-migration:162282": "DRAFT_OR_DELETED"}
        record = workspace.records()["escenic-migration:162664"]
        assert (record["title"], record["date"]) == ("Fløy i ledelsen", "2010-03-01T14:09:21")
        assert record["fields"]["allowdebate"] == ["true"]
        assert record["fields"]["home_section"][0].endswith("eliteserien")
    assert record["fields"]["author"] == ["Åse Eksempel"]
    assert_reads_back(workspace)


def test_only_news_is_excluded_by_section(workspace):
    workspace.write("export/cloud.png", png())
    kept = [picture("p", "cloud.png", home="weather"), item("g", type="gallery", home="weather")]
    articles = [item("uses", ["p", "g"]), item("forecast", type="News", home="weather")]
    export(workspace, *kept, *articles, exclude_sections=["%weather%"]).run()
    assert reasons(workspace) == {"forecast": "EXCLUDED_BY_SECTION"}
