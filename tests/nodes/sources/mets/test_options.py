import pytest

from tests.nodes.sources.mets.making import Space, batch, entry, mets


def with_leftovers(space):
    for name in ("completed/old.xml", "completed/sub/old.tif", "failed/old.xml", "logs/old.log"):
        space.put(name, "old")
    space.put("mets/new/a.xml", mets("A", "a.tif"))
    space.put("files/a.tif", "a")


@pytest.mark.parametrize(
    ("key", "name", "folder"),
    [
        ("clear_completed", "deleteCompletedFiles", "completed"),
        ("clear_failed", "deleteFailedFiles", "failed"),
        ("clear_logs", "deleteLogFile", "logs"),
    ],
)
@pytest.mark.parametrize("where", ["yaml", "properties", "overruled"])
def test_clearing(space, key, name, folder, where):
    with_leftovers(space)
    if where != "yaml":
        space.put("frid.properties", f"{name}=true")
    if where != "properties":
        space.configure(**{key: where == "yaml"})
    space.run()
    space.run()  # with nothing to do, which clears nothing
    left = {path.relative_to(space.root).parts[0] for path in space.root.rglob("old.*")}
    assert left == {"completed", "failed", "logs"} - {where != "overruled" and folder}
    assert ("completed/a.xml" in space.listing(), len(space.reports())) == (True, 1)


def test_clearing_follows_no_link(space):
    kept = space.workspace.write("elsewhere/kept.txt", "kept")
    with_leftovers(space)
    (space.root / "completed/link").symlink_to(kept.parent)
    space.configure(clear_completed=True)
    space.run()
    assert kept.exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("place", ["frid.properties", "../frid.properties"])
def test_a_properties_file_as_people_save_it(space, encoding, place):
    lines = [
        "movePCOsToCompleted : FALSE ",
        "#stopOnError=maybe, é",
        "",
        "  setObjectInactve 'true'",
        "smtpUser=",
    ]
    space.put(place, "\r\n".join(lines).encode(encoding))
    with_leftovers(space)
    space.run()
    assert ("files/a.tif" in space.listing(), space.objects()["A"].state) == (True, "inactive")


def test_a_line_of_a_properties_file_may_be_continued(space):
    space.put("frid.properties", "setObjectInactve = \\\n  true\nmailText = Never set \\\n  stopOnError here")
    with_leftovers(space)
    space.run()
    assert space.objects()["A"].state == "inactive"


def test_a_wrong_value_in_a_properties_file_is_named(space):
    space.put("frid.properties", "stopOnError=ture\nsmtpPassword=hush")
    text = space.run(expect=2).text
    assert "frid.properties" in text and "stopOnError" in text and "hush" not in text


@pytest.mark.parametrize("bad", [mets("2", "none.tif"), mets("2", "/none.tif"), "<mets"])
def test_stop_on_error_leaves_the_rest_of_its_set_waiting(space, bad):
    other = Space(space.workspace, "space/codu/maps")
    other.put("mets/new/map.xml", mets("Map"))
    for name, text in {"1": mets("1"), "2": bad, "3": mets("3"), "10": "<mets", "11": mets("11")}.items():
        space.put(f"mets/new/{name}.xml", text)
    space.configure(path="space", stop_on_error=True)
    space.run(expect=1)
    waiting = ["mets/new/10.xml", "mets/new/11.xml", "mets/new/3.xml"]
    assert space.listing() == ["completed/1.xml", "failed/2.xml", *waiting]
    assert sorted(space.objects()) == ["1", "Map"]
    space.run(expect=1)
    assert sorted(space.objects()) == ["1", "3", "Map"]
    space.run(expect=1)
    assert space.tallies() == [(1, 1, 0), (1, 1, 0), (1, 0, 0)]


def test_checks_can_be_switched_off(space):
    space.put("mets/new/a.xml", mets("A", entry("a.tif", b"other")))
    space.put("files/a.tif", "a")
    space.configure(verify_checksums=False)
    space.run()
    assert space.objects()["A"].streams["FILE"] == b"a"


@pytest.mark.parametrize(
    ("line", "labels"), [("splitMETS=false", []), (r"splitMETSFileName=caf\u00e9.xml", ["café"])]
)
def test_what_is_not_split_is_named(space, line, labels):
    space.put("frid.properties", line)
    for name in ("café", "other"):
        space.put(f"work/{name}.xml", batch(mets(name)))
    assert "work/other.xml is not split" in space.run().text
    assert (list(space.objects()), "work/other.xml" in space.listing()) == (labels, True)


def test_strict_refuses_an_add_that_comes_again(space):
    space.configure(strict=True)
    for code in (0, 1):
        space.put("mets/new/a.xml", mets("A"))
        space.run(expect=code)
    assert space.listing() == ["completed/a.xml", "failed/a.xml"]
    assert (space.reasons(), space.objects()["A"].state) == ({"a.xml": "ALREADY_INGESTED"}, "active")
