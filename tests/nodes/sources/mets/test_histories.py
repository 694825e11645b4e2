"""Random histories of a batch set, or of plain folders, checked against a simple model after every step.

`make test-histories` runs many more. To repeat one, select its seed with -k and set HISTORIES above it.
"""

import csv
import json
import os
import random
import shutil
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field

import pytest

from tests.nodes.sources.mets.books import book, described, scans
from tests.nodes.sources.mets.making import Space
from tests.support.curator import curator_of
from tests.support.kills import kill_during
from tests.support.repositories import Ocfl

STEPS = 12
REMAP = """
from haywain import transform

@transform("*")
def rights(record):
    record.fields["rights"] = ["Statement {}."]
    return record
"""


@contextmanager
def rolled_back(workspace, *folders):
    """Afterwards these folders are put back from a backup."""
    copies = [shutil.copytree(one, workspace.folder / f"backup of {one.name}") for one in folders]
    yield
    for folder, copy in zip(folders, copies, strict=True):
        shutil.rmtree(folder)
        copy.rename(folder)


@dataclass
class Book:
    """One object as it should be."""

    title: str
    pages: dict  # content by file ID, in page order
    pid: str = ""
    taken_down: str | None = None  # "withdrawn" or "undone"
    edits: dict = field(default_factory=dict)  # a curator's: "label", "state", "deleted", or a file ID
    statement: int | None = None  # the mapping that its MODS has, if that is known


class History:
    def __init__(self, workspace, repository, seed):
        self.workspace, self.repository, self.chance = workspace, repository, random.Random(seed)
        self.space, self.curator = (
            Space(workspace, f"space/{repository.namespace}/set"),
            curator_of(repository),
        )
        self.name, self.books, self.count, self.statement = "s", [], 0, 0
        self.last_change = self.backup = None
        workspace.write("remap.py", REMAP.format(0))
        self.space.configure({"main": repository.settings}, transforms=["remap.py"])

    # Steps. One that returns False did not apply.

    def add(self):
        new = Book(self.fresh("Book"), {self.fresh("p"): self.fresh("scan") for _ in range(3)})
        chosen = self.chance.random() < 0.3
        objid = f"{self.repository.namespace}:{self.fresh('b')}" if chosen else "same"
        self.hand_in("new", book(new.title, new.pages, objid, chosen and ("A", "pidInOBJID")), new.pages)
        (new.pid,) = self.repository.objects().keys() - {one.pid for one in self.books}
        new.statement, self.last_change = self.statement, (self.last_set(), new, None)
        self.books.append(new)

    def update(self):
        if not (old := self.any_book()):
            return False
        new, title, brought, remove = deepcopy(old), None, {}, []
        kinds = self.chance.sample(["title", "rescan", "page", "remove"], self.chance.choice([1, 1, 2]))
        if "title" in kinds:
            title = new.title = self.fresh("Title")
            new.statement = self.statement
        if "remove" in kinds and len(new.pages) > 1:
            del new.pages[(remove := [self.chance.choice(list(new.pages))])[0]]
        if "rescan" in kinds or not (title or remove or "page" in kinds):
            brought[self.chance.choice(list(new.pages))] = self.fresh("rescan")
        elif "page" in kinds:
            brought[self.fresh("p")] = self.fresh("scan")
        new.pages |= brought
        command = ("U", "pco" if not title else "all" if brought or remove else "meta")
        orders = [len(new.pages) if id not in old.pages else 1 for id in brought]
        document = book(title, brought, old.pid, self.chance.choice([None, command]), remove, orders)
        self.hand_in("updates", document, brought)
        if old.taken_down or old.edits:
            (failed,) = self.space.root.glob("failed/*")
            for path in (failed, *self.space.root.glob("files/*")):
                path.unlink()
            self.run()
        else:
            self.last_change = self.last_set(), old, deepcopy(old)
            vars(old).update(vars(new))

    def undo(self):
        if not self.last_change:
            return False
        number, changed, before = self.last_change
        self.command("undo", self.name, "--set", number)
        if self.chance.random() < 0.25:
            self.command("ingest", self.name, "--set", number)
        else:
            vars(changed).update(vars(before) if before else {"taken_down": "undone"})
        self.last_change = None

    def withdraw(self):
        if not (chosen := self.any_book(lambda one: "deleted" not in one.edits)):
            return False
        self.command("withdraw", self.name, chosen.pid)
        chosen.taken_down, self.last_change = "withdrawn", None

    def restore(self):
        if not (chosen := self.any_book(lambda one: one.taken_down or one.edits)):
            return False
        is_lost = isinstance(self.repository, Ocfl) and not chosen.edits and self.chance.random() < 0.5
        with rolled_back(self.workspace, *[self.repository.root] if is_lost else []):
            # To end a withdrawal, report the conflict, and overrule it.
            for _ in range(3 if chosen.edits else 1):
                self.command("restore", self.name, chosen.pid)
        if is_lost:
            self.run()
        chosen.taken_down, chosen.edits, chosen.statement, self.last_change = None, {}, self.statement, None

    def edit(self):
        if not (chosen := self.any_book(lambda one: not one.taken_down and "deleted" not in one.edits)):
            return False
        kind = self.chance.choice(
            [one for one in ("label", "state", "file", "deleted") if one not in chosen.edits]
        )
        value, self.last_change = "inactive" if kind == "state" else self.fresh("Edited"), None
        if kind == "file":
            self.curator.write(chosen.pid, kind := self.chance.choice(list(chosen.pages)), value.encode())
        elif kind == "deleted":
            self.curator.erase(chosen.pid)
            self.backup = None
        else:
            self.curator.describe(chosen.pid, kind, value)
        chosen.edits[kind] = value

    def remap(self):
        self.statement, self.last_change = self.statement + 1, None
        self.workspace.write("remap.py", REMAP.format(self.statement))
        self.run(*self.chance.choice([[], [], ["--offline"], ["--full"]]))
        for one in self.books:
            if not (one.taken_down or one.edits):
                one.statement = self.statement

    def rename(self):
        result = self.workspace.haywain("rename", self.name, name := self.fresh("name"))
        assert result.code == 0, result.text
        self.name, self.last_change = name, None
        self.run()

    def back_up(self):
        self.backup = self.ledger.read_bytes()

    def lose_ledger(self):
        if any("deleted" in one.edits for one in self.books):  # only the ledger knows of such an object
            return False
        if self.backup and self.chance.random() < 0.7:
            self.ledger.write_bytes(self.backup)
        elif self.chance.random() < 0.5:
            self.ledger.unlink()
        else:
            shutil.rmtree(self.ledger.parent)
        self.last_change = None
        self.run()

    # Doing

    def fresh(self, word):
        self.count += 1
        return f"{word}{self.count}"

    def any_book(self, fits=lambda one: True):
        return self.chance.choice([one for one in self.books if fits(one)] or [None])

    @property
    def ledger(self):
        return self.workspace.output / self.name / "ledger.sqlite"

    def last_set(self):
        return json.loads(self.workspace.haywain("status", "--json").text)[0]["sets"][-1]["number"]

    def hand_in(self, folder, document, pages):
        self.space.put(f"mets/{folder}/{self.fresh('document')}.xml", document)
        for id, content in pages.items():
            self.space.put(f"files/{id}.tif", content)
        self.run()

    def run(self, *options):
        self.command("run", *options)

    def command(self, *arguments):
        if self.chance.random() < 0.3:
            print("killed:", kill_during(self.workspace, arguments, self.chance.randrange(12)))
        result = self.workspace.haywain(*arguments)
        print(*arguments, result.text, sep="\n  ")
        may_fail = any(one.edits for one in self.books) or any(self.space.root.glob("failed/*"))
        assert result.code in (0, int(may_fail)) and "fault in the program" not in result.text, result.text

    # Checking

    def check(self):
        objects = self.repository.objects()
        assert objects.keys() == {one.pid for one in self.books if "deleted" not in one.edits}
        for one in (one for one in self.books if one.pid in objects):
            held = objects[one.pid]
            if one.taken_down:
                assert (held.state, scans(held)) == ("withdrawn", {})
                continue
            assert (held.label, held.state) == (
                one.edits.get("label", one.title),
                one.edits.get("state", "active"),
            )
            assert scans(held) == {id: one.edits.get(id, content) for id, content in one.pages.items()}
            assert described(held) == (one.title, list(one.pages))
            mods = held.streams["MODS"].decode()
            assert one.title in mods and f"Statement {one.statement}." in mods
        if not any(one.edits for one in self.books):
            result = self.workspace.haywain("verify")
            assert result.code == 0, result.text
        with (self.workspace.output / self.name / "objects.csv").open(newline="") as file:
            assert sorted(row["pid"] for row in csv.DictReader(file)) == sorted(one.pid for one in self.books)
        exported = self.workspace.records(self.name).values()
        assert sorted((row["title"], [file["name"] for file in row["files"]]) for row in exported) == sorted(
            (one.title, list(one.pages)) for one in self.books if one.taken_down != "withdrawn"
        )


WEIGHTS = {"add": 2, "update": 5, "undo": 3, "withdraw": 1, "restore": 2, "edit": 2, "remap": 2, "rename": 1}
WEIGHTS |= {"back_up": 1, "lose_ledger": 2}


class FolderHistory(History):
    """Plain folders, whose files people tidy away, edit and rename, and which two sources share."""

    def __init__(self, workspace, repository, seed):
        self.workspace, self.repository, self.chance = workspace, repository, random.Random(seed)
        self.targets, self.curator = {"main": repository}, curator_of(repository)
        self.name, self.books, self.count, self.statement = "s", [], 0, 0
        self.documents, self.updates = {}, {}  # the file of each PID, and the book of each update's file
        self.last_change, self.first_pages = None, {}
        workspace.write("remap.py", REMAP.format(0))
        workspace.write("up/idle.xml", book("Idle"))
        workspace.write("in/idle.xml", book("Idle", objid="idle"))
        self.configure()

    def configure(self, targets=None):
        repositories = {"main": self.repository.settings, "later": {"type": "ocfl", "path": "later"}}
        source = {"type": "mets", "load": ["json", *(targets or self.targets)], "transforms": ["remap.py"]}
        source["namespace"] = self.repository.namespace
        self.workspace.configure(
            {"s": source | {"path": "in"}, "u": source | {"path": "up"}}, repositories=repositories
        )

    def add(self):
        new = Book(self.fresh("Book"), {self.fresh("p"): self.fresh("scan") for _ in range(3)})
        new.pid, self.last_change = f"{self.repository.namespace}:{self.fresh('b')}", None
        self.books.append(new)
        self.first_pages[new.pid] = dict(new.pages)
        document = book(new.title, new.pages, new.pid, ("A", "pidInOBJID"))
        self.documents[new.pid] = self.deliver(self.new_path("in"), document, new.pages)

    def update(self, path=None):
        path = path or self.new_path(self.chance.choice(["in", "in", "up"]))
        chosen = self.updates.setdefault(path, self.any_book())
        before, title, brought, remove = deepcopy(chosen), None, {}, []
        kinds = self.chance.sample(["title", "rescan", "remove"], self.chance.choice([1, 2]))
        if "remove" in kinds and len(chosen.pages) > 1:
            del chosen.pages[(remove := [self.chance.choice(list(chosen.pages))])[0]]
        if "rescan" in kinds:
            brought[self.chance.choice(list(chosen.pages))] = self.fresh("rescan")
        if "title" in kinds or not (brought or remove):
            title = chosen.title = self.fresh("Title")
        chosen.pages |= brought
        self.deliver(
            path, book(title, brought, chosen.pid, ("U", "all"), remove), brought, "-" + self.fresh("v")
        )
        self.last_change = self.source_of(path), self.last_set(self.source_of(path)), chosen, before

    def edit_update(self):
        return self.update(self.chance.choice(list(self.updates))) if self.updates else False

    def tidy(self):
        if not self.updates:
            return False
        del self.updates[path := self.chance.choice(list(self.updates))]
        shutil.rmtree(path.parent)
        self.run()

    def undo(self):
        if not self.last_change:
            return False
        source, number, changed, before = self.last_change
        lost = {None: [], "absent": [], "backup": ["later"]}
        lost["workspace"] = ["later", "output/s", "output/u", ".haywain"]
        mishap = self.chance.choice(list(lost)) if "later" in self.targets else None
        if mishap == "absent":
            self.configure(["main"])
        with rolled_back(self.workspace, *(self.workspace.folder / name for name in lost[mishap])):
            self.command("undo", source, "--set", number)
        vars(changed).update(vars(before))
        self.last_change = None
        self.configure()
        if mishap == "backup":
            assert "a change that was undone" in self.workspace.haywain("verify").text
        if self.chance.random() < 0.25:
            (self.workspace.output / source / "ledger.sqlite").unlink()
        self.run(*["--full"] * bool(lost[mishap]))

    def undo_queued(self):
        path, chosen = self.new_path("in"), self.any_book()
        self.workspace.write(path, book(self.fresh("Wrong"), (), chosen.pid, ("U", "meta")))
        self.command("run", "s", "--queue-only")
        self.command("undo", "s", "--set", self.last_set("s"))
        self.last_change = None
        self.run()

    def away(self):
        folder = self.chance.choice([*self.documents.values(), *self.updates]).parent
        folder.rename(away := self.workspace.folder / "away")
        self.run()
        away.rename(folder)
        self.last_change = None
        self.run()

    def add_target(self):
        if "later" in self.targets:
            return False
        self.targets["later"], self.last_change = Ocfl(self.workspace.folder / "later"), None
        self.configure()
        self.run()

    def damage(self):
        if "later" not in self.targets:
            return False
        curator_of(self.targets["later"]).erase(self.any_book().pid)
        self.command("verify", "s", "--repair")
        self.last_change = None

    def lose_root(self):
        if "later" not in self.targets:
            return False
        shutil.rmtree(self.workspace.folder / "later")
        for source in "su":
            self.command("verify", source, "--repair")
        self.last_change = None
        self.run()

    def edit_objid(self):
        if not (chosen := self.any_book(lambda one: one.pages != self.first_pages[one.pid])):
            return False
        text = (path := self.documents[chosen.pid]).read_text()
        path.write_text(text.replace(chosen.pid, f"{chosen.pid}-corrected"))
        self.workspace.haywain("run", "s", "--accept-deletions")
        path.write_text(text)
        self.last_change = None
        self.run()

    def lose_ledger(self):
        files = self.chance.choice([self.documents, self.updates])
        if files and self.chance.random() < 0.5:
            key = self.chance.choice(list(files))
            path = key if files is self.updates else files[key]
            renamed = path.rename(path.with_name(f"{self.fresh('renamed')}.xml"))
            files.update({renamed: files.pop(key)} if files is self.updates else {key: renamed})
        for name in self.chance.choice(["s", "u", "su"]):
            (self.workspace.output / name / "ledger.sqlite").unlink()
        self.last_change = None
        self.run()

    def new_path(self, folder):
        return self.workspace.folder / folder / self.fresh("folder") / "document.xml"

    def source_of(self, path):
        return {"in": "s", "up": "u"}[path.parent.parent.name]

    def last_set(self, source):
        return json.loads(self.workspace.haywain("status", source, "--json").text)[0]["sets"][-1]["number"]

    def deliver(self, path, document, pages, mark=""):
        """`mark` makes each text of an update another one."""
        self.workspace.write(path, document.replace(" OBJID", f' ID="d{mark}" OBJID'))
        for id, content in pages.items():
            (path.parent / f"{id}.tif").write_text(content)
        self.run()
        return path

    def run(self, *options):
        for source in "sus":
            self.command("run", source, "--accept-deletions", *options)

    def command(self, *arguments):
        if self.chance.random() < 0.1:
            print("killed:", kill_during(self.workspace, arguments, self.chance.randrange(12)))
        result = self.workspace.haywain(*arguments)
        print(*arguments, result.text, sep="\n  ")
        assert result.code == 0, result.text

    def check(self):
        for repository in self.targets.values():
            objects = {pid: one for pid, one in repository.objects().items() if one.label != "Idle"}
            assert objects.keys() == {one.pid for one in self.books}
            for one in self.books:
                held = objects[one.pid]
                assert (held.state, held.label, scans(held)) == ("active", one.title, one.pages)
                assert described(held) == (one.title, list(one.pages))
                assert one.title in held.streams["MODS"].decode()
        result = self.workspace.haywain("verify")
        assert result.code == 0, result.text
        exported = (row for row in self.workspace.records().values() if row["title"] != "Idle")
        assert sorted((row["title"], [file["name"] for file in row["files"]]) for row in exported) == sorted(
            (one.title, list(one.pages)) for one in self.books
        )


FOLDER_WEIGHTS = {"add": 1, "update": 4, "edit_update": 3, "tidy": 2, "undo": 4, "away": 2, "remap": 1}
FOLDER_WEIGHTS |= {"add_target": 2, "damage": 2, "undo_queued": 1, "lose_ledger": 2}
FOLDER_WEIGHTS |= {"lose_root": 1, "edit_objid": 1}


@pytest.mark.parametrize("seed", range(int(os.environ.get("HISTORIES", 4))))
@pytest.mark.parametrize("kind", ["set", "folder"])
def test_a_history_ends_as_the_model_says(workspace, repository, kind, seed):
    model, weights = (History, WEIGHTS) if kind == "set" else (FolderHistory, FOLDER_WEIGHTS)
    history, done = model(workspace, repository, seed), 0
    history.add()
    while done < STEPS:
        (step,) = history.chance.choices(list(weights), list(weights.values()))
        print(f"== {step}")
        if getattr(history, step)() is not False:
            history.check()
            done += 1
    repository.validate()
