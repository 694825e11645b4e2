"""A workspace is seen at another path, as by another worker, or is restored from a copy."""

import shutil

import pytest

from tests.support.oai import Provider
from tests.support.workspace import PROJECT, Workspace


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def copy_without_times(old, new):
    shutil.copytree(old, new, copy_function=shutil.copy)


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree, copy_without_times])
def test_nothing_is_done_again_at_another_path(workspace, tmp_path, move):
    shutil.copytree(PROJECT / "examples", workspace.folder / "examples")
    shipped = (PROJECT / "sources.yaml").read_text()
    workspace.write("sources.yaml", shipped.replace("load: [json, mods]", "load: [json, mods, ocfl]"))
    workspace.run()
    names = [file.parent.name for file in workspace.output.glob("*/run.json")]
    records, repository = (
        [workspace.records(name) for name in names],
        contents(workspace.output / "repository"),
    )
    assert len(names) >= 5 and repository

    move(workspace.folder, tmp_path / "elsewhere")
    shutil.rmtree(workspace.folder, ignore_errors=True)
    moved = Workspace(tmp_path / "elsewhere")
    moved.run()
    assert {name: set(moved.counts(name)) - {"unchanged", "excluded", "duplicate"} for name in names} == {
        name: set() for name in names
    }
    assert [moved.records(name) for name in names] == records
    assert contents(moved.output / "repository") == repository


def test_lost_ledgers_of_every_type_are_rebuilt_from_the_repository_alone(workspace):
    shutil.copytree(PROJECT / "examples", workspace.folder / "examples")
    shipped = (PROJECT / "sources.yaml").read_text()
    workspace.write("sources.yaml", shipped.replace("load: [json, mods]", "load: [json, ocfl]"))
    workspace.run()
    titles = {
        path.parent.name: workspace.titles(path.parent.name)
        for path in workspace.output.glob("*/objects.csv")
    }
    repository = contents(workspace.output / "repository")
    for name in titles:
        (workspace.output / name / "ledger.sqlite").unlink()
    workspace.run("--offline", *titles, expect=1)  # since no harvest has been complete
    assert {name: workspace.titles(name) for name in titles} == titles and len(titles) >= 4
    workspace.run()
    assert contents(workspace.output / "repository") == repository


def test_what_is_queued_at_one_path_is_ingested_at_another(workspace, tmp_path):
    shutil.copytree(PROJECT / "examples" / "mets", workspace.folder / "packages")
    workspace.source(type="mets", path="packages").run("--queue-only")
    moved = Workspace(workspace.folder.rename(tmp_path / "elsewhere"))
    result = moved.haywain("ingest")
    assert result.code == 0, result.text
    assert list(moved.output.glob("repository/**/files/*/*"))


def test_a_ledger_that_is_older_than_the_repository_makes_nothing_twice(workspace, serve):
    provider = Provider(3)
    workspace.source(type="oai", url=serve({"*": provider}).url, load=["json", "ocfl"]).run()
    backup = (workspace.output / "s" / "ledger.sqlite").read_bytes()
    provider.put(1, "A new title")
    provider.put(3)
    workspace.run()
    repository = contents(workspace.output / "repository")
    workspace.write("output/s/ledger.sqlite", backup)
    workspace.run()
    assert workspace.titles() == provider.titles()
    assert contents(workspace.output / "repository") == repository


def test_a_killed_ingest_is_cleared_up_at_another_path(workspace, serve, tmp_path):
    workspace.source(type="oai", url=serve({"*": Provider(2)}).url, load=["ocfl"]).run("--limit", 1, expect=1)
    (staging,) = (workspace.output / ".repository.staging").iterdir()
    (staging / "half-built").write_text("as a kill leaves it")
    moved = Workspace(workspace.folder.rename(tmp_path / "elsewhere"))
    moved.run()
    assert not contents(moved.output / ".repository.staging")


def test_a_harvest_that_only_queues_does_not_fail_for_an_earlier_ingest(workspace, serve):
    provider = Provider(1)
    workspace.source(type="oai", url=serve({"*": provider}).url, load=["ocfl"]).run()
    (sidecar,) = workspace.output.glob("repository/**/v1/inventory.json.sha512")
    sidecar.write_text("damaged")
    provider.put(0, "A new title")
    workspace.run(expect=1)
    workspace.run("--queue-only")
    assert workspace.haywain("ingest").code == 1
