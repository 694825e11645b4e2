import pytest

from haywain.config.workspace import load_workspace

SOURCE = "sources:\n  maps:\n    type: oai\n    url: http://127.0.0.1:9/oai\n"


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (SOURCE + "    metadata_prefx: mods\n", ["source 'maps'", "'metadata_prefx'", "'metadata_prefix'?"]),
        (SOURCE.replace("type: oai", "type: iif"), ["source 'maps'", "'iiif'?"]),
        (SOURCE.replace("type:", "tpye:"), ["source 'maps'", "'type'?"]),
        (SOURCE.replace("type: oai", "type:"), ["add the key 'type'"]),
        (SOURCE.replace("sources", "source"), ["'sources'?"]),
        ("defaults: {retires: 1}\n" + SOURCE, ["'defaults'", "'retries'?"]),
        (SOURCE + "    load: [jsno]\n", ["source 'maps'", "'load'", "'json'?"]),
        (SOURCE + "    connections: many\n", ["source 'maps'", "'connections'", "whole number"]),
        (SOURCE + "    connections: 0\n", ["'connections'", ">= 1"]),
        (SOURCE + "    path: here\n", ["source 'maps'", "not both"]),
        (SOURCE + "    from: 03/04/2020\n", ["source 'maps'", "'from'", "03/04/2020"]),
        (SOURCE + "    fields: {x: '$.['}\n", ["source 'maps'", "'fields'", "JSONPath"]),
        (SOURCE + "    fields: {x: '//['}\n", ["source 'maps'", "'fields'", "XPath"]),
        (SOURCE + "    mods: {author: craetor}\n", ["source 'maps'", "'mods'", "'creator'?"]),
        ("defaults: {include: {type: A}}\n" + SOURCE + "    include: {type: B}\n", ["'B'", "`defaults`"]),
        (SOURCE + "    exclude: Latin\n", ["source 'maps'", "'exclude'", "key: value"]),
        (SOURCE + SOURCE.removeprefix("sources:\n"), ["line 5", "'maps' is given twice"]),
        (SOURCE + "\tset: a\n", ["line 5", "tab"]),
        (SOURCE.replace("maps", "../maps"), ["Choose another name"]),
        (SOURCE.replace("maps", "repository"), ["Choose another name"]),
        (SOURCE.replace("http://", ""), ["source 'maps'", "http://"]),
        (SOURCE.replace("http://", "http://me:hunter2@"), ["source 'maps'", "holds a login"]),
        ("sources: {maps: {type: oai}}", ["source 'maps'", "'url'"]),
        ("sources: [maps]", ["'sources'", "key: value"]),
        ((SOURCE + "# café\n").encode("cp1252"), ["save it as UTF-8"]),
        (f"```yaml\n{SOURCE}```\n", ["line 1", "Markdown"]),
        ("", ["no sources"]),
    ],
)
def test_a_mistake_is_named_with_its_cure(workspace, text, told):
    workspace.write("sources.yaml", text)
    said = workspace.run(expect=2).text
    assert all(words in said for words in told), said
    assert "hunter2" not in said
    assert not workspace.output.exists()


def test_a_missing_file_and_an_unknown_source(workspace):
    assert "haywain init" in workspace.run(expect=2).text
    workspace.write("sources.yaml", SOURCE)
    assert "Did you mean 'maps'?" in workspace.run("mpas", expect=2).text


@pytest.mark.parametrize(
    "as_saved",
    [
        SOURCE.encode("utf-8-sig"),
        SOURCE.encode("utf-16"),
        SOURCE.replace(" ", "\xa0"),
        SOURCE.replace("\n", "\r\n\r\n"),
        SOURCE.replace("type: oai", "Type: OAI"),
        SOURCE + "    load: JSON\n    set:\n",
    ],
)
def test_a_file_as_people_save_it_means_the_same(workspace, as_saved):
    clean = load_workspace(workspace.write("clean.yaml", SOURCE))
    assert load_workspace(workspace.write("sources.yaml", as_saved)).sources == clean.sources


def test_values_stay_text_and_defaults_apply_where_they_fit(workspace):
    text = "defaults: {metadata_prefix: mods, retries: 1}\n" + SOURCE
    text += "    set: 010\n    exclude: {language: no}\n  news: {type: rss, path: feed.xml}\n"
    maps, news = load_workspace(workspace.write("sources.yaml", text)).sources.values()
    assert (maps.set, maps.exclude, maps.metadata_prefix) == (["010"], {"language": ["no"]}, "mods")
    assert news.retries == 1


def test_check_names_every_fault_at_once(workspace):
    workspace.write(
        "sources.yaml",
        """
defaults: {retires: 1}
repositories: {main: {type: fedora, url: "http://127.0.0.1:9", timout: 1}}
sources:
  maps:
    type: oai
    url: example.org/oai
    metadata_prefx: mods
    connections: many
    wait: -1
    from: soon
    namespaces: {"a b": "urn:x"}
    load: [jsno, mdos, main]
    fields: {one: "//[", two: "$.["}
    mods: {author: craetor, topic: sbuject}
    transforms: [lost.py, gone.py]
  other: {type: iif, path: nowhere, retries: few}
  sound: {type: rss, url: "http://127.0.0.1:9"}
""",
    )
    code, text = workspace.haywain("check")
    told = (
        "retires timout 'url' metadata_prefx connections 'wait' soon namespaces jsno mdos one: two: craetor"
    )
    told += " sbuject lost.py gone.py iif' nowhere 'retries':"
    assert code == 2
    assert [words for words in told.split() if words not in text] == []
    assert len(text.splitlines()) == len(told.split()), text


def test_rules_transforms_vocabulary_and_tags_add_to_those_of_defaults(workspace):
    defaults = """defaults:
  rules: {require: rights, match: {url: a}, withhold: yes}
  transforms: [t.py]
  vocabulary: {types: {a: Text, b: Text}}
  tags: all
"""
    own = """    rules: {Use: dpla, require: title, match: {url: b}}
    transforms: [u.py, ./t.py]
    vocabulary: {types: {b: Sound}}
    tags: [maps]
"""
    (maps,) = load_workspace(workspace.write("sources.yaml", defaults + SOURCE + own)).sources.values()
    assert (maps.transforms, maps.tags) == (["t.py", "u.py"], ["all", "maps"])
    assert maps.vocabulary.types == {"a": ["Text"], "b": ["Sound"]}
    assert (maps.rules.use, maps.rules.require, maps.withholds) == (["dpla"], ["rights", "title"], True)
    assert [(one.where, one.match) for one in maps.rules.when] == [({}, {"url": "a"})]
    assert maps.rules.match == {"url": "b"}
    own += "    without_defaults: [Rules, tags]\n"
    (maps,) = load_workspace(workspace.write("sources.yaml", defaults + SOURCE + own)).sources.values()
    assert (maps.transforms, maps.tags, maps.withholds) == (["t.py", "u.py"], ["maps"], False)


def test_filters_add_to_those_of_defaults(workspace):
    text = "include: [more.yaml]\ndefaults: {exclude: {rights: embargo*}, include: {type: [Map*, Print]}}\n"
    own = "    exclude: {rights: [closed], type: Test}\n    include: {type: map sheet, language: en}\n"
    workspace.write("more.yaml", "defaults: {exclude: {id: a}}\n" + SOURCE + own)
    (maps,) = load_workspace(workspace.write("sources.yaml", text)).sources.values()
    assert maps.exclude == {"rights": ["embargo*", "closed"], "id": ["a"], "type": ["Test"]}
    assert maps.include == {"type": ["map sheet"], "language": ["en"]}
