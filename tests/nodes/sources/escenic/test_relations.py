import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import bonobo
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from haywain.batch import Batch, Item
from haywain.config.workspace import load_workspace
from haywain.record import Record, Relation
from haywain.runner import run_source
from haywain.task import Task
from nodes.dedupe import skip_unchanged
from nodes.extract.node import extract
from nodes.load.export import export as export_files
from nodes.load.reconcile import reconcile
from nodes.relations import spread_exclusions, store_or_hold
from nodes.transform.node import transform
from tests.nodes.sources.escenic.exports import (
    assert_reads_back,
    document,
    export,
    inline,
    item,
    picture,
    reasons,
    snapshot,
    written,
)
from tests.support.workspace import Workspace

names = st.sampled_from("abcdefgh")
graphs = st.dictionaries(
    names,
    st.fixed_dictionaries(
        {
            "needs": st.lists(names, max_size=2, unique=True),
            "inline": st.lists(names, max_size=2),  # the same twice is a copy
            "state": st.sampled_from(["published"] * 5 + ["draft"]),
        }
    ),
    min_size=6,
)


def naive(graph, drop):
    """Goes through the steps in order, and starts over after any that excludes something."""
    out = {id: "DRAFT_OR_DELETED" for id, one in graph.items() if one["state"] == "draft"}

    def lacks(targets):
        return any(target in out or target not in graph for target in targets)

    steps = {
        "MISSING_RELATIONS": lambda one: not drop and lacks(one["needs"]),
        "MISSING_INLINE_RELATIONS": lambda one: lacks(one["inline"]),
        "RELATIONS_NEEDS_REPLACEMENT": lambda one: len(set(one["inline"])) < len(one["inline"]),
    }
    while True:
        for reason, applies in steps.items():
            if found := [id for id, one in graph.items() if id not in out and applies(one)]:
                out |= dict.fromkeys(found, reason)
                break
        else:
            return out


def reaches(graph, start):
    found = {start}
    for _ in graph:
        found |= {target for id in found & graph.keys() for target in graph[id]}
    return found


@settings(max_examples=30)
@given(st.lists(st.tuples(graphs, st.booleans()), min_size=2, max_size=3))
def test_random_graphs_agree_with_a_naive_reference_from_run_to_run(history):
    with TemporaryDirectory() as folder:
        workspace, fresh = Workspace(Path(folder, "kept")), Workspace(Path(folder, "fresh"))
        for graph, drop in history:
            items = [
                item(id, one["needs"], "".join(map(inline, one["inline"])), state=one["state"])
                for id, one in graph.items()
            ]
            keys = {"missing_relations": "drop" if drop else "exclude"}
            export(workspace, *items, **keys).run()
            expected = naive(graph, drop)
            assert reasons(workspace) == expected
            counts = workspace.counts()
            assert counts.pop("excluded", 0) == len(expected)
            assert sum(counts.values()) - counts.get("deleted", 0) == len(graph) - len(expected)

            live = {id: {*one["needs"], *one["inline"]} for id, one in graph.items() if id not in expected}
            order = written(workspace)
            assert order.keys() == live.keys()
            for place, (id, element) in enumerate(order.items()):
                targets = {relation.get("sourceid") for relation in element.iter("{*}relation")}
                assert targets == live[id] & live.keys()
                assert all(id in reaches(live, later) for later in targets - set(list(order)[:place]))

        export(fresh, *reversed(items), **keys).run()
        assert (fresh.records(), reasons(fresh)) == (workspace.records(), reasons(workspace))


def test_a_sound_cycle_stays_and_a_broken_one_goes(workspace):
    sound = [item("a", ["b"]), item("b", ["a", "b"])]
    export(workspace, *sound, item("c", ["d"]), item("d", ["c", "none"])).run()
    assert set(workspace.records()) == {"x:a", "x:b"}
    assert workspace.problems()["x:c"]["detail"].startswith(
        "It needs x:d, which needs x:none, which is absent"
    )


def test_a_long_chain_is_cut_short_in_the_middle(workspace):
    export(workspace, *(item(number, [number + 1]) for number in range(3000))).run()
    detail = workspace.problems()["x:0"]["detail"]
    assert "x:19, which needs (through 2,980 more) x:3000, which is absent" in detail
    workspace.write("export/last.xml", document(item(3000)))
    workspace.run()
    assert list(written(workspace)) == [str(number) for number in range(3000, -1, -1)]


def test_dropping_takes_only_the_broken_relation_until_it_is_mended(workspace):
    items = [item("a", ["ok", "draft", "none"]), item("top", ["a"]), item("ok"), item("draft", state="draft")]
    export(workspace, *items, missing_relations="drop").run()
    record = workspace.records()["x:a"]
    assert record["relations"] == [{"type": "related", "target": "x:ok"}]
    assert record["fields"]["dropped_relation"] == ["x:draft", "x:none"]
    assert_reads_back(workspace)
    workspace.run("--offline")
    assert workspace.counts() == {"unchanged": 3, "excluded": 1}

    workspace.write("export/more.xml", document(item("none")))
    workspace.run()
    assert workspace.counts() == {"new": 1, "changed": 1, "unchanged": 2, "excluded": 1}
    assert [one.get("sourceid") for one in written(workspace)["a"].iter("{*}relation")] == ["ok", "none"]


def test_rules_transforms_failures_and_deletions_spread(workspace):
    workspace.write(
        "mine.py",
        "from haywain import transform\n@transform('s')\ndef mine(record):\n"
        "    assert record.id != 'x:fails'\n    return None if record.id == 'x:none' else record\n",
    )
    items = [one for id in ("rule", "none", "fails", "goes") for one in (item(id), item(f"on-{id}", [id]))]
    keys = {"transforms": ["mine.py"], "exclude": {"title": ["Story rule"]}}
    export(workspace, *items, **keys).run(expect=1)
    export(workspace, *items[:-2], items[-1], **keys).run(expect=1)
    assert workspace.counts() == {"excluded": 6, "failed": 1, "deleted": 1}
    details = {id: problem["detail"] for id, problem in workspace.problems().items()}
    assert "excluded as EXCLUDED_BY_RULE" in details["x:on-rule"]
    assert "excluded as EXCLUDED_BY_TRANSFORM" in details["x:on-none"]
    assert "failed with TRANSFORM_FAILED" in details["x:on-fails"]
    assert "has been deleted" in details["x:on-goes"]


def test_a_target_may_be_named_by_dbid_or_id_ref(workspace):
    workspace.write(
        "export/z.xml", document(item("db", keys='exported-dbid="7"'), item("other", keys='id="p"'))
    )
    export(
        workspace,
        item("a", more='<relation type="r" dbid="7"/><relation type="r" id-ref="p"/>'),
        item("b", more='<relation type="r" id-ref="q"/>'),
        item("c", more='<relation type="r" dbid="8"/>'),
        '<content id="p"><field name="title">Nameless</field></content>',
        item("draft", state="draft", keys='dbid="8"'),
    ).run()
    assert [one["target"] for one in workspace.records()["x:a"]["relations"]] == ["x:db", "items.xml:p"]
    assert "items.xml#q, which is absent" in workspace.problems()["x:b"]["detail"]
    assert "x:draft, which is excluded" in workspace.problems()["x:c"]["detail"]
    assert_reads_back(workspace)


def test_an_unreadable_file_takes_nothing_with_it(workspace):
    second = workspace.write("export/second.xml", document(item("p")))
    export(workspace, item("a", ["p"]), item("b", ["p"])).run()
    before = snapshot(workspace)

    second.write_text(document(item("q"), item("p"))[:90])
    export(workspace, item("a", ["p"]), item("b", ["p", "q"])).run(expect=1)
    assert "second.xml is not well-formed" in workspace.summary()["cause"]
    assert workspace.counts() == {"unchanged": 1, "failed": 1}
    assert [path.name for path, data in snapshot(workspace).items() if data != before[path]] == [
        "problems.jsonl"
    ]

    second.write_text(document(item("q"), item("p")))
    workspace.run()
    assert workspace.counts() == {"new": 1, "changed": 1, "unchanged": 2}


def test_what_ends_excluded_never_reaches_a_repository(workspace):
    export(workspace, item("a", ["b"]), item("b", ["p"]), picture("p", "no.png"), item("ok"), load=["ocfl"])
    workspace.run("--limit", 2, expect=1)
    workspace.run()
    assert len(list((workspace.output / "repository").rglob("0=ocfl_object*"))) == 1


def test_the_latest_version_of_a_repeated_item_decides(workspace):
    old, new = (f'last-modified="2014-05-0{day} 08:00:00.0"' for day in (1, 2))
    versions = [
        item("a", ["none"], keys=old),
        item("b", keys=old),
        item("a", keys=new),
        item("b", ["none"], keys=new),
    ]
    for order in (versions, versions, versions[::-1]):
        export(workspace, *order).run()
        assert (list(written(workspace)), reasons(workspace)) == (["a"], {"b": "MISSING_RELATIONS"})
        assert sum(workspace.counts().values()) == 4


def push(workspace, *elements):
    loaded, body = load_workspace(workspace.config), workspace.write("body", document(*elements))
    pushed = run_source(loaded, loaded.sources["s"], Task(mode="push", pushed=body))
    assert (pushed.cause, run_source(loaded, loaded.sources["s"], Task(mode="publish")).cause) == (
        None,
        None,
    )


def test_a_push_may_need_what_came_before_and_mend_it(workspace):
    export(workspace, item("old"), item("waits", more='<relation type="r" dbid="5"/>')).run()
    workspace.write("p.png", b"a file beside the body")
    push(workspace, item("new", ["old"], keys='dbid="5"'), picture("p", "p.png"))
    assert list(written(workspace)) == ["old", "new", "waits"]
    assert "cannot come by push" in workspace.problems()["x:p"]["detail"]
    push(workspace, item("old", state="deleted"))
    assert written(workspace) == {}


@settings(max_examples=12)
@given(
    st.lists(
        st.tuples(st.sampled_from("abcd"), st.sets(st.sampled_from("abcd"), max_size=2), st.booleans()),
        min_size=3,
        max_size=7,
    )
)
def test_pushes_one_by_one_agree_with_a_naive_reference(pushes):
    with TemporaryDirectory() as folder:
        workspace, latest = Workspace(folder).source(type="escenic", push={}, path="unused"), {}
        for id, targets, is_published in pushes:
            push(workspace, item(id, sorted(targets), state="published" if is_published else "draft"))
            latest[id] = targets, is_published
            live = {id for id, (_, is_published) in latest.items() if is_published}
            for _ in latest:
                live = {id for id in live if latest[id][0] <= live}
            assert set(workspace.records()) == {f"x:{id}" for id in live}


def test_exclusions_spread_in_a_graph_of_another_kind(workspace):
    def read_lines(run):
        lines = run.path.read_bytes().splitlines()
        yield Batch([Item(json.loads(line)["id"], line) for line in lines])
        run.listed_everything()

    def map_line(item):
        parts = [Relation("has_part", target) for target in item.json().get("parts", ())]
        return Record(item.id, title=item.id, relations=parts)

    graph = bonobo.Graph(
        extract(read_lines),
        skip_unchanged,
        transform(map_line),
        store_or_hold,
        reconcile,
        spread_exclusions(),
        export_files,
    )
    lines = [
        {"id": "set", "parts": ["volume"]},
        {"id": "volume", "parts": ["map"]},
        {"id": "map"},
        {"id": "z"},
    ]
    workspace.write("lines.jsonl", "\n".join(map(json.dumps, lines)))
    for unwanted, live in (("map", {"z"}), ("z", {"set", "volume", "map"})):
        workspace.source(type="oai", path="lines.jsonl", exclude={"title": [unwanted]})
        loaded = load_workspace(workspace.config)
        assert run_source(loaded, loaded.sources["s"], Task(), graph=graph).status == "complete"
        assert set(workspace.records()) == live
        if unwanted == "map":
            assert re.match("It needs volume, which needs map,", workspace.problems()["set"]["detail"])


def test_a_killed_run_publishes_nothing_undecided_and_the_next_one_finishes(workspace):
    workspace.write(
        "kill.py",
        "import os, time\nfrom haywain import transform\n@transform('s')\ndef kill(record):\n"
        "    if record.id == 'x:5990' and os.environ.get('KILL'):\n"
        "        time.sleep(1.5)\n        os._exit(9)\n    return record\n",
    )
    items = [item(number, ["ok" if number % 100 == 0 else "draft"]) for number in range(6000)]
    export(
        workspace,
        *items,
        item("ok"),
        item("draft", state="draft"),
        transforms=["kill.py"],
        load=["json", "ocfl"],
    )
    assert workspace.call("haywain", "run", env={"KILL": "1"}).code == 9
    workspace.haywain("ingest")
    assert not list(workspace.output.rglob("0=ocfl_object*"))
    workspace.run()
    assert workspace.counts() == {"new": 61, "excluded": 5941}
    assert len(list(workspace.output.rglob("0=ocfl_object*"))) == 61


def stories_that_need(target):
    return [item(str(number), [target]) for number in range(20)]


@pytest.mark.parametrize("accident", [[], [item("p", state="draft")]])
@pytest.mark.parametrize("ending", ["accepted", "recovers"])
def test_the_guard_holds_a_mass_exclusion_through_relations(workspace, accident, ending):
    export(workspace, item("p"), *stories_that_need("p")).run()
    for keys in ({}, {}, {"exclude": {"title": "None"}}):
        text = export(workspace, *accident, *stories_that_need("p"), **keys).run(expect=1).text
        assert "would be excluded" in text and "--accept-deletions" in text
        assert len(workspace.records()) == 20
    if ending == "accepted":
        workspace.run("--accept-deletions")
    else:
        export(workspace, item("p"), *stories_that_need("p")).run()
    assert len(workspace.records()) == (0 if ending == "accepted" else 21)


@pytest.mark.parametrize("way", ["filter", "withdraw"])
def test_what_follows_from_a_users_own_exclusion_is_not_held(workspace, way):
    export(workspace, item("p"), *stories_that_need("p")).run()
    if way == "filter":
        export(workspace, item("p"), *stories_that_need("p"), exclude={"title": "Story p"}).run()
    else:
        assert workspace.haywain("withdraw", "s", "x:p").code == 0
    assert workspace.records() == {}


def test_records_with_relations_wait_while_the_field_of_a_filter_is_gone(workspace):
    def stories(ids, field, value):
        marked = (item(id, ["p"], more=f'<field name="{field}">{value}</field>') for id in ids)
        return export(workspace, item("p"), *marked, exclude={"access": "closed"})

    stories("a", "access", "open").run()
    for _ in range(2):
        assert "used to have" in " ".join(stories("ab", "visibility", "staff").run(expect=1).text.split())
        assert set(workspace.records()) == {"x:p", "x:a"}
    stories("ab", "access", "open").run()
    assert set(workspace.records()) == {"x:p", "x:a", "x:b"}
