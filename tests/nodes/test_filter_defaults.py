"""A filter keeps the field that it judges by, whatever else the config says."""

RECORDS = "".join(
    f'<r id="{id}"><title>T</title><admin><vis>{word}</vis></admin><sm>X</sm></r>'
    for id, word in ["ap", "bs"]
)
KEYS = {"type": "xml", "path": "r.xml", "records": "//r", "id": "@id", "exclude": {"visibility": "s"}}
SELECTED = {"fields": {"visibility": ".//vis", "other": "title"}}


def test_a_sources_own_fields_leave_the_one_that_a_default_filter_needs(workspace):
    workspace.write("r.xml", f"<rs>{RECORDS}</rs>")
    workspace.configure({"s": {"fields": {"shelfmark": "sm"}}}, defaults=KEYS | SELECTED).run()
    ((id, record),) = workspace.records().items()
    assert id == "a" and record["fields"]["shelfmark"] == ["X"] and "other" not in record["fields"]


def test_an_edit_that_takes_a_filters_field_away_lets_nothing_out(workspace):
    workspace.write("r.xml", f"<rs>{RECORDS}</rs>")
    workspace.source(**KEYS, **SELECTED).run()
    workspace.source(**KEYS)
    for options in [(), ("--offline",), ()]:
        workspace.run(*options, expect=1)
        assert list(workspace.records()) == ["a"]
    workspace.source(**KEYS, **SELECTED).run()
    assert list(workspace.records()) == ["a"]
