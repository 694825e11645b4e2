"""A target of one's own, installed as another package would install it."""

import json

from tests.support.archive import Archive

POINTS = "[haywain.targets]\nshelf = my_package:Shelf\nforgetful = my_package:Forgetful\n"
POINTS += "shy = my_package:Shy\nnothing = my_package:safe_name\n"
SHELF = '''
from haywain.files import replacing, safe_name
from nodes.load.repository.model import Object, Target


class Shelf(Target):
    """A folder for each object. Content is named by its version, so earlier versions stay for undo."""

    def folder(self, pid):
        return self.workspace.path(self.repository.path or "shelf") / safe_name(pid)

    def get(self, pid):
        path = self.folder(pid) / "object.json"
        return Object.from_json(path.read_bytes()) if path.exists() else None

    def put(self, wanted, held):
        (folder := self.folder(wanted.pid)).mkdir(parents=True, exist_ok=True)
        for stream in wanted.streams:
            if not (folder / stream.content_version).exists():
                with replacing(folder / stream.content_version) as file:
                    file.writelines(stream.blocks())
        with replacing(folder / "object.json") as file:
            file.write(wanted.to_json())
'''
FORGETFUL = '''

from nodes.load.repository.model import Busy


class Forgetful(Shelf):
    """Restarts once, and has then lost an object that it had accepted."""

    first = None

    def put(self, wanted, held):
        if wanted.record == "b" and self.first:
            (self.folder(self.first) / "object.json").unlink()
            self.first = ""
            raise Busy("UNREACHABLE", "It is restarting.")
        super().put(wanted, held)
        if self.first is None:
            self.first = wanted.pid


class Shy(Shelf):
    asked = set()

    def folder(self, pid):
        return self.workspace.path(self.repository.options["folder"]) / safe_name(pid)

    def read(self, held, stream):
        if stream.name not in self.asked:
            self.asked.add(stream.name)
            raise Busy("REPOSITORY_ERROR", "Not now.")
        yield (self.folder(held.pid) / stream.content_version).read_bytes()
'''


def install(workspace):
    workspace.write("site/my_package.py", SHELF + FORGETFUL)
    workspace.write("site/my_package-1.dist-info/METADATA", "Name: my-package\nVersion: 1\n")
    workspace.write("site/my_package-1.dist-info/entry_points.txt", POINTS)

    def labels_after(*arguments):
        result = workspace.call("haywain", *arguments, env={"PYTHONPATH": str(workspace.folder / "site")})
        assert result.code == 0, result.text
        objects = (json.loads(path.read_bytes()) for path in workspace.folder.glob("shelf/*/object.json"))
        return sorted(each["label"] for each in objects)

    return labels_after


def test_the_example_needs_no_entry_and_can_undo(workspace):
    labels_after, archive = install(workspace), Archive(workspace, {}, load=["shelf"])
    for title in ("One", "Two"):
        archive.set("a", title, files=[archive.file("scan", title.encode())])
        archive.write()
        assert labels_after("run") == [title]
    assert labels_after("undo", "s", "--set", 2) == ["One"]


def test_what_a_server_forgets_in_a_restart_is_sent_again(workspace):
    labels_after = install(workspace)
    archive = Archive(workspace, {"main": {"type": "forgetful", "connections": 1}})
    archive.set("a", "A")
    archive.set("b", "B")
    archive.write()
    assert labels_after("run") == ["A", "B"]


def call(workspace, *arguments):
    return workspace.call("haywain", *arguments, env={"PYTHONPATH": str(workspace.folder / "site")})


def test_verify_asks_a_busy_target_again_and_other_options_are_noticed(workspace):
    labels_after = install(workspace)
    archive = Archive(workspace, {"main": {"type": "shy", "options": {"folder": "shelf"}}})
    archive.set("a", "A")
    archive.write()
    assert labels_after("run") == labels_after("verify") == ["A"]
    config = workspace.folder / "sources.yaml"
    config.write_text(config.read_text().replace("shelf", "elsewhere"))
    assert "haywain restore" in call(workspace, "run").text


def test_an_entry_point_that_is_no_target_is_named(workspace):
    install(workspace)
    Archive(workspace, {}, load=["nothing"]).write()
    assert "must name a subclass of Target" in call(workspace, "check").text
