import pytest

from tests.support.oai import DC, id_of

IMPORTS = "from haywain import default, look_up, rename, split, transform\n"


@pytest.fixture
def transformed(workspace, provide):
    provider = provide(3, keys={"transforms": "mine.py"})

    def write(*lines, name='"s"'):
        body = "".join(f"    {line}\n" for line in lines)
        workspace.write("mine.py", f"{IMPORTS}@transform({name})\ndef tidy(record):\n{body}")
        return provider

    return write


@pytest.mark.parametrize("name", ['"s"', '"oai"', '"S*"', 'type="oai"', '"other", "s"'])
def test_a_transform_registers_by_name_type_or_glob(workspace, transformed, name):
    transformed("record.title = 'Tidied'", "return record", name=name)
    workspace.run()
    assert set(workspace.titles().values()) == {"Tidied"}


def test_the_shared_verbs(workspace, transformed):
    provider = transformed(
        "rename(record, 'subject', 'topic')",
        "record.fields['topic'] = look_up(split(record.fields.get('topic', []), on=';'), {'b': 'Bee'})",
        "return default(record, 'rights', 'Unknown')",
    )
    provider.put(
        0, metadata=DC.format('<dc:subject>a; b;</dc:subject><dc:subject xml:lang="de">c</dc:subject>')
    )
    workspace.run()
    fields = workspace.records()[id_of(0)]["fields"]
    assert (fields["topic"], fields["topic@de"], fields["rights"]) == (["a", "Bee"], ["c"], ["Unknown"])
    assert "subject" not in fields and "topic" not in workspace.records()[id_of(1)]["fields"]


def test_a_transform_that_raises_fails_that_record_alone_until_it_is_corrected(workspace, transformed):
    provider = transformed("1 / int(record.id[-1])", "return record")
    workspace.run(expect=1)
    assert workspace.counts() == {"new": 2, "failed": 1}
    assert workspace.problems()[id_of(0)]["detail"].startswith("mine.py, line 4: ZeroDivisionError")
    workspace.run(expect=1)  # it is still failing, though the provider does not send it again
    transformed("return record")
    workspace.run()
    assert workspace.counts() == {"new": 1, "unchanged": 2}
    assert not provider.requests("GetRecord")


@pytest.mark.parametrize(
    "wrong",
    [
        "return {}",
        "record.id = 'other'",
        "record.title = ['a']",
        "record.date = 'soon'",
        "record.fields['x'] = [{'a': 1}]",
        "record.title = '\\ud800'",
        "raise SystemExit",
    ],
)
def test_a_wrong_result_fails_and_the_last_good_version_stays(workspace, transformed, wrong):
    provider = transformed("return record")
    workspace.run()
    transformed(wrong, "return record")
    workspace.run(expect=1)
    assert workspace.counts() == {"failed": 3}
    assert workspace.titles() == provider.titles()


def test_loose_values_become_lists_of_text_and_dates_become_edtf(workspace, transformed):
    transformed("record.fields.update(a='one', b=2, c=None)", "record.date = '4 May 1902'", "return record")
    workspace.run()
    record = workspace.records()[id_of(0)]
    assert (record["fields"]["a"], record["fields"]["b"], record["date"]) == (["one"], ["2"], "1902-05-04")
    assert "c" not in record["fields"]


def test_an_edit_is_replayed_offline_from_stored_bytes(workspace, transformed):
    provider = transformed("return record")
    workspace.run()
    provider.web.close()
    transformed("record.title += '!'", "return None if record.id.endswith('1') else record")
    workspace.run("--offline")
    assert workspace.counts() == {"changed": 2, "excluded": 1}
    assert workspace.problems()[id_of(1)]["reason"] == "EXCLUDED_BY_TRANSFORM"
    transformed("return record")
    workspace.run("--offline")
    assert workspace.titles() == provider.titles()


def test_an_edit_to_a_table_beside_the_transform_is_noticed(workspace, transformed):
    transformed(
        "import pathlib",
        "record.title = pathlib.Path(__file__).with_name('t.txt').read_text()",
        "return record",
    )
    for title in ("First", "Second"):
        workspace.write("t.txt", title)
        workspace.run()
        assert set(workspace.titles().values()) == {title}


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("def broken(:\n", "mine.py, line 2: SyntaxError"),
        ("def forgotten(record): return record\n", "registers no transform"),
        ("@transform\ndef bare(record): return record\n", "name a source"),
        ("@transform('ss')\ndef misspelt(record): return record\n", "Did you mean 's'?"),
        ("transform('ss')(print)\ntransform('s')(print)\n", "Did you mean 's'?"),
        ("transform('oia')(print)\n", "Did you mean 'oai'?"),
    ],
)
def test_a_faulty_file_is_wrong_config(workspace, transformed, code, told):
    workspace.write("mine.py", IMPORTS + code)
    assert told in workspace.run(expect=2).text


@pytest.mark.parametrize(
    ("xpath", "values"),
    [
        ("//dc:title", ["Title 1 of AT&T"]),
        ("//title", ["Title 1 of AT&T"]),
        ("oai:header/oai:identifier/text()", [id_of(1)]),
        ("count(//dc:*)", ["2"]),
        ("//media:thumbnail/@url", None),
    ],
)
def test_fields_by_xpath_stay_within_their_record(workspace, provide, xpath, values):
    provide(3, keys={"fields": {"My Field": xpath}})
    workspace.run()
    assert workspace.records()[id_of(1)]["fields"].get("my_field") == values


def test_include_and_exclude_follow_edits_to_the_config(workspace, provide):
    provider = provide(0)
    for number, language in enumerate(["Latin", "Greek", "Old Norse"]):
        provider.put(number, metadata=DC.format(f'<dc:language xml:lang="en">{language}</dc:language>'))
    provider.tick(days=1)
    for keys, kept in [
        ({"exclude": {"Language": ["latin"]}}, [1, 2]),
        ({"include": {"language": ["Latin", "old *"]}, "exclude": {"id": "*:2"}}, [0]),
        ({}, [0, 1, 2]),
    ]:
        workspace.source(**provider.keys | keys).run()
        assert list(workspace.records()) == [id_of(number) for number in kept]
        assert len(workspace.problems()) == 3 - len(kept)


def test_jsonpath_for_xml_is_told_as_our_mistake_and_not_the_providers(workspace, provide):
    provide(1, keys={"fields": {"licence": "$.license"}})
    assert "the record is XML, so use XPath" in workspace.run(expect=1).text


def test_a_name_that_is_like_no_source_is_reported(workspace, transformed):
    transformed("return record", name='"maps-of-another-library"')
    workspace.run()
    assert "names no source in 'maps-of-another-library'" in str(workspace.summary()["messages"])


@pytest.mark.parametrize(("key", "kept"), [("exclude", [0]), ("include", [1, 2, 3, 4])])
def test_filters_compare_values_as_they_read(workspace, provide, key, kept):
    provider = provide(5, keys={key: {"rights": "No  access"}})
    values = ["Open access", "No\n    access", "No\xa0access", "\ufeffNo \u200b ac\xadcess", "No\u2003access"]
    for number, value in enumerate(values):
        provider.put(number, metadata=DC.format(f"<dc:rights>{value}</dc:rights>"))
    workspace.run()
    assert sorted(workspace.records()) == list(map(id_of, kept))


def test_filters_see_text_without_its_markup(workspace, provide):
    provider = provide(3, keys={"exclude": {"rights": ["closed access", "Don't share"]}})
    for number, value in enumerate(["<p>Open</p>", "<p>Closed <b>access</b></p>", "Don&rsquo;t share"]):
        provider.put(number, metadata=DC.format(f"<dc:rights><![CDATA[{value}]]></dc:rights>"))
    workspace.run()
    assert list(workspace.records()) == [id_of(0)]


def test_a_filter_on_a_set_covers_the_sets_below_it(workspace, provide):
    provider = provide(3, keys={"exclude": {"set_spec": "embargo"}})
    for number, name in enumerate(["embargoes", "embargo", "embargo:theses"]):
        provider.put(number, sets=[name])
    workspace.run()
    assert list(workspace.records()) == [id_of(0)]
