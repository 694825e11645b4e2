"""Increments, failures, resuming and identity."""

import random
import shutil
import signal
import threading

import pytest

from nodes.sources.iiif import manifests
from tests.support.iiif import collection, manifest, titles, with_etag
from tests.support.web import MAINTENANCE, Reply


def conditional(library):
    return sum("If-None-Match" in request.headers for request in library.web.requests)


def test_a_rerun_asks_only_what_has_changed(library, workspace):
    library.routes["/top"] = with_etag(collection(library.add(range(5))))
    library.run()
    before = (workspace.output / "s/records.jsonl").read_bytes()
    library.run()
    assert (workspace.counts(), conditional(library)) == ({"unchanged": 5}, 6)
    assert (workspace.output / "s/records.jsonl").read_bytes() == before

    library.routes["/top"] = collection(library.add([1, 2, 3, 4, 5]))
    library.routes["/m/1"] = manifest(library.url(1), "Revised")
    library.run()
    assert workspace.counts() == {"new": 1, "changed": 1, "unchanged": 3, "deleted": 1}
    library.run("--full")
    assert conditional(library) == 0


@pytest.mark.parametrize("options", [[], ["--offline"]])
def test_a_new_mapping_reaches_manifests_that_have_not_changed(library, workspace, options):
    library.routes["/top"] = collection(library.add([1, 2]))
    library.run()
    library.configure(fields={"kind": "$['@type']"})
    library.run(*options)
    assert workspace.counts() == {"changed": 2}
    assert workspace.records()[library.url(1)]["fields"]["kind"] == ["sc:Manifest"]
    assert len(library.fetched()) == (0 if options else 2)


@pytest.mark.parametrize("fault", [Reply(status=404), Reply(MAINTENANCE), [], {}, "[" * 300 + "]" * 300])
def test_a_member_that_fails_keeps_its_last_good_version(library, workspace, fault):
    library.routes["/top"] = collection(library.add([1, 2]))
    good = library.routes["/m/1"] = with_etag(manifest("urn:one", "M1"))
    library.run()
    library.routes["/m/1"] = fault
    library.run(expect=1)
    assert workspace.counts() == {"unchanged": 1, "failed": 1}
    assert library.url(1) in workspace.problems()["urn:one"]["detail"]
    assert library.titles() == titles([1, 2])

    library.routes["/m/1"] = good
    library.run()
    assert (workspace.counts(), workspace.problems()) == ({"unchanged": 2}, {})


@pytest.mark.parametrize(
    ("stray", "read_as"), [(b"caf\xe9", "café"), (b"a\nb", "a b"), (b"half \\ud83d", "half \ufffd")]
)
def test_a_stray_character_is_mended_and_noted(library, workspace, stray, read_as):
    library.routes["/top"] = collection(library.add([1, 2]))
    library.routes["/m/1"] = '{"@id": "urn:1", "label": "Straße: '.encode() + stray + b'"}'
    for options in ([], ["--offline"]):
        library.run(*options)
        assert library.titles() == ["M2", f"Straße: {read_as}"]
        assert list(workspace.summary()["repairs"]) == ["urn:1"]


def test_all_connections_stay_busy_behind_a_slow_manifest(library):
    urls, released = library.add(range(40)), threading.Event()
    library.routes["/top"] = collection(urls)
    library.routes["/m/0"] = lambda request: released.wait(20) and manifest(urls[0], "M0")
    library.routes["/m/39"] = lambda request: released.set() or manifest(urls[39], "M39")
    library.web.latency = 0.01
    library.run()
    assert library.titles() == titles(range(40))
    assert library.web.most_at_once == 4


def test_a_host_that_sends_us_away_leaves_the_run_to_be_continued(library, workspace):
    library.routes["/top"] = collection(library.add(range(30)))
    library.routes["/m/20"] = Reply(status=429, headers={"Retry-After": 7200})
    library.run(expect=1)
    assert "run again after" in workspace.summary()["cause"]
    stored = len(library.titles())

    library.add([20])
    for memory in (workspace.output / ".hosts").iterdir():
        memory.unlink()
    library.run()
    assert (len(library.fetched()), conditional(library)) == (30, stored)


def interrupt(library, workspace, how):
    urls, reached = library.add(range(120)), threading.Event()
    library.routes["/top"] = collection(urls)
    library.routes["/m/90"] = lambda request: reached.set() or manifest(urls[90], "M90")
    library.web.latency = 0.02
    with workspace.start("haywain", "run") as process:
        assert reached.wait(60)
        process.send_signal(how)
    library.web.latency = 0


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_run_downloads_only_what_was_left_or_has_changed(library, workspace, how):
    interrupt(library, workspace, how)
    library.routes["/m/0"] = with_etag(manifest(library.url(0), "Revised"))
    library.run()
    assert library.titles() == [*titles(range(1, 120)), "Revised"]
    assert conditional(library) > 30
    assert library.web.requests[1].path not in [f"/m/{number}" for number in range(30)]


def test_runs_that_are_all_cut_short_still_reach_every_manifest(library, workspace):
    def rationed(request):
        if len(library.web.requests) > 8:
            return Reply(status=429, headers={"Retry-After": 7200})
        return manifest(library.web.url + request.path, f"Edition {edition}")

    library.configure(connections=1)
    library.routes |= {"*": rationed, "/top": collection(map(library.url, range(20)))}
    for edition in (1, 1, 1, 2, 2, 2):  # noqa: B007
        library.run(expect=1)
        shutil.rmtree(workspace.output / ".hosts")
    assert library.titles() == ["Edition 2"] * 20


@pytest.mark.parametrize("tag", [None, '"659200a0-1f"'])
def test_a_change_within_the_second_of_the_last_response_is_found(library, tag):
    then = "Mon, 01 Jan 2024 00:00:32 GMT"  # 0x659200a0, from which nginx makes its ETag

    def answer(request):
        headers = {"Last-Modified": then, "Date": now} | ({"ETag": tag} if tag else {})
        is_conditional = request.headers["If-Modified-Since"] or request.headers["If-None-Match"]
        return Reply(status=304) if is_conditional else Reply(manifest("urn:1", title), headers=headers)

    library.routes |= {"/top": collection(["/m/1"]), "/m/1": answer}
    for title, now in [("First", then), ("Second", then.replace(":32", ":33"))]:  # noqa: B007
        library.run()
        assert library.titles() == [title]
    library.run()
    assert library.web.requests[-1].headers["If-Modified-Since"] == then


def test_one_manifest_at_several_addresses_is_one_record(library, workspace):
    library.routes["/alias"] = manifest(library.url(1), "M1", service={"generated": "12:00"})
    library.routes["/moved"] = Reply(status=301, headers={"Location": "/m/1"})
    for members in (["/alias", "/moved", *library.add([1])], ["/m/1", "/alias"], ["/alias"], ["/moved"]):
        library.routes["/top"] = collection(members)
        library.run()
        assert workspace.titles() == {library.url(1): "M1"}
        assert "deleted" not in workspace.counts()


def test_manifests_that_share_an_id_keep_their_records_in_any_order(library, workspace):
    def serve(numbers):
        library.routes |= {f"/m/{n}": with_etag(manifest("urn:same", f"M{n}")) for n in numbers}
        library.routes["/top"] = collection(map(library.url, numbers))
        library.run()

    serve([1, 2])
    first = workspace.titles()
    assert first == {"urn:same": "M1", library.url(2): "M2"}
    serve([3, 2, 1])
    assert workspace.titles() == first | {library.url(3): "M3"}
    assert workspace.counts() == {"new": 1, "unchanged": 2}


def test_a_manifest_that_gives_anothers_address_as_its_id_does_not_displace_it(library, workspace):
    library.routes["/top"] = collection(library.add([1, 2]))
    library.routes["/m/1"] = manifest(library.url(2), "M1")
    library.run()
    assert workspace.titles() == {library.url(1): "M1", library.url(2): "M2"}


@pytest.mark.parametrize("seed", range(4))
def test_whatever_ids_manifests_give_each_is_one_record(library, monkeypatch, seed):
    choose = random.Random(seed)
    monkeypatch.setattr(manifests, "MAX_WAITING", choose.choice([0, 200]))
    own_ids = [None, "urn:a", "urn:b", *map(library.url, range(8))]
    works = [manifest(choose.choice(own_ids), f"M{number}") for number in range(7)]
    for _ in range(4):
        served = {number: choose.choice(works) for number in choose.sample(range(8), choose.randint(3, 8))}
        library.routes |= {f"/m/{number}": with_etag(work) for number, work in served.items()}
        library.routes["/top"] = collection(map(library.url, served))
        for options in (["--accept-deletions"], []):  # since known addresses give other manifests
            library.run(*options)
            assert library.titles() == sorted({work["label"] for work in served.values()})
        assert not manifests.MAX_WAITING or library.workspace.counts().keys() <= {"unchanged", "duplicate"}


@pytest.mark.parametrize("seed", range(3))
def test_under_random_faults_a_run_is_right_or_says_that_it_is_not(library, seed):
    choose, kept = random.Random(seed), set()
    faults = [Reply(status=404), Reply(status=500), Reply(MAINTENANCE), Reply(collection(), cut_at=9)]
    for count in (0, 2, 1, 3, 1, 0):
        live = choose.sample(range(14), 10)
        urls = library.add(live)
        library.routes["/top"] = with_etag(collection([*urls[:3], "/late"], ["/a"], next="/p2"))
        for path, part in {"/p2": urls[3:5], "/a": urls[4:8], "/late": urls[8:]}.items():
            library.routes[path] = with_etag(collection(part))
        for path in choose.sample(["/top", "/p2", "/a", "/late", *(f"/m/{n}" for n in live[:4])], count):
            library.routes[path] = choose.choice(faults)
        library.run(expect=1 if count else 0)
        assert kept & set(titles(live)) <= (kept := set(library.titles()))
        assert count or library.titles() == titles(live)


def test_a_stub_does_not_replace_a_manifest(library, workspace):
    library.routes["/top"] = collection(library.add([1, 2]))
    library.routes["/m/1"] = manifest(library.url(1), "Whole", metadata=[{"label": "By", "value": "Ann"}])
    library.run()
    library.routes["/m/1"] = manifest(library.url(1), "Access denied", sequences=[{"canvases": []}])
    for options, code, title in [([], 1, "Whole"), (["--accept-deletions"], 0, "Access denied")]:
        library.run(*options, expect=code)
        assert workspace.titles()[library.url(1)] == title


def test_an_emptied_collection_removes_nothing_from_a_small_source(library, workspace):
    library.routes["/top"] = collection(library.add([1, 2]))
    library.run()
    library.routes["/top"] = collection([])
    for options, code, count in [([], 1, 2), (["--accept-deletions"], 0, 0)]:
        library.run(*options, expect=code)
        assert len(workspace.records()) == count
