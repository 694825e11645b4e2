"""An undo is a state that every target comes to, whatever has been lost, restored or left out meanwhile."""

import shutil

import pytest

from tests.support.archive import Archive
from tests.support.curator import curator_of
from tests.support.repositories import Ocfl


class Site(Archive):
    """Set 1 has put "changed" and "deleted" into the targets "one" and "two"."""

    def __init__(self, workspace):
        super().__init__(workspace, {})
        self.load("one", "two")
        self.set("changed", "Good", files=[self.file("scan", b"good")])
        self.set("deleted", "Kept")
        self.run()

    def load(self, *names):
        self.loaded = names
        self.configure({name: {"type": "ocfl", "path": name} for name in names})

    def go_wrong(self, *options):
        self.set("changed", "Bad", files=[self.file("scan", b"bad")])
        self.set("created", "Wrong")
        self.delete("deleted")
        self.run(*options)

    def undo(self, number=2):
        return self.command("undo", "s", "--set", number)

    def lose_ledger(self):
        (self.workspace.output / "s/ledger.sqlite").unlink()

    def back_up(self, name):
        shutil.copytree(self.workspace.folder / name, self.workspace.folder / "backup")

    def put_back(self, name):
        shutil.rmtree(self.workspace.folder / name)
        shutil.copytree(self.workspace.folder / "backup", self.workspace.folder / name)

    def check(self, expected=None):
        """Each target holds that, and further runs leave it so."""
        held = self.held()
        for records in held:
            live = {one.label: one.streams.get("scan") for one in records.values() if one.state == "active"}
            assert live == (expected or {"Good": b"good", "Kept": None})
        self.command("verify")
        self.run("--full")
        assert self.held() == held

    def held(self):
        return [Ocfl(self.workspace.folder / name).records() for name in self.loaded]


@pytest.fixture
def site(workspace):
    return Site(workspace)


@pytest.mark.parametrize("loss", [None, "before", "after"])
def test_a_backup_from_before_an_undo_is_noticed_and_undone_again(site, loss):
    site.load("one")
    site.go_wrong()
    site.back_up("one")
    site.undo()
    if loss == "before":
        site.lose_ledger()
        site.run()
    site.put_back("one")
    if loss == "after":
        site.lose_ledger()
    else:
        assert site.command("verify", expect=1).text.count("It has a change that was undone") == 3
        held = site.held()
        site.run("--full", "--dry-run")
        assert site.held() == held
    site.run("--full")
    site.check()


def test_a_backup_goes_back_through_several_undos(site):
    site.go_wrong()
    site.set("changed", "Worse")
    site.run()
    site.back_up("one")
    site.undo(3)
    site.undo(2)
    site.put_back("one")
    site.run("--full")
    site.check()


def test_a_backup_that_someone_has_changed_is_reported_until_it_is_settled(site, workspace):
    site.go_wrong()
    site.back_up("one")
    site.undo()
    site.put_back("one")
    one = Ocfl(workspace.folder / "one")
    curator_of(one).describe(one.records()["changed"].pid, "label", "Theirs")
    site.run("--full", expect=1)
    assert (site.reasons(), one.records()["changed"].label) == ({"changed": "UNDONE"}, "Theirs")
    site.command("withdraw", "s", "changed")
    site.check({"Kept": None})


@pytest.mark.parametrize("is_older", [False, True])
def test_the_undo_of_a_queued_set_outlasts_the_ledger(site, workspace, is_older):
    site.go_wrong("--queue-only")
    older = (ledger := workspace.output / "s/ledger.sqlite").read_bytes()
    site.undo()
    for _ in range(2):
        ledger.write_bytes(older) if is_older else ledger.unlink()
        site.run()
        site.check()
    site.command("restore", "s", "created")
    site.set("changed", "Better")
    site.run()
    site.lose_ledger()
    site.run()
    site.check({"Better": None, "Kept": None, "Wrong": None})


@pytest.mark.parametrize("away", ["for the undo", "for both", "for each", "while queued"])
@pytest.mark.parametrize("is_ledger_lost", [False, True])
def test_a_target_that_was_out_of_load_gets_the_undo_when_it_returns(site, away, is_ledger_lost):
    if away in ("for both", "for each"):
        site.load("one")
    site.go_wrong(*["--queue-only"] * (away == "while queued"))
    if away == "for each":
        site.load("one", "two")
        site.run()
    site.load("one")
    site.undo()
    site.run()
    site.load("one", "two")
    if is_ledger_lost:
        site.lose_ledger()
    site.run()
    site.check()


def test_a_set_that_only_the_absent_target_has_is_undone_too(site):
    site.load("two")
    site.go_wrong()
    site.load("one")
    assert "two, once it is back in `load`: of ingest set 2, 1 withdrawn, 2 restored" in site.undo().text
    site.load("one", "two")
    site.run()
    site.check()


def test_a_returning_target_gets_the_version_that_the_undo_went_back_to(site):
    site.load("one")
    for title in "Better", "Bad":
        site.set("changed", title)
        site.run()
    site.undo(3)
    site.load("one", "two")
    site.run()
    site.check({"Better": None, "Kept": None})


@pytest.mark.parametrize("command", [["restore", "s", "changed"], ["ingest", "s", "--set", 2]])
@pytest.mark.parametrize("has_undo", [False, True])
@pytest.mark.parametrize("is_undone_again", [False, True])
def test_the_end_of_an_undo_reaches_a_returning_target(site, command, has_undo, is_undone_again):
    site.set("changed", "Bad")
    site.run()
    site.load("one", *["two"] * has_undo)
    site.undo()
    site.load("one")
    site.command(*command)
    if is_undone_again:
        site.undo(2 if "ingest" in command else 3)
    site.load("one", "two")
    site.run()
    site.check(None if is_undone_again else {"Bad": None, "Kept": None})


def test_the_end_of_a_withdrawal_reaches_a_returning_target(site):
    site.command("withdraw", "s", "changed")
    site.load("one")
    site.command("restore", "s", "changed")
    site.load("one", "two")
    site.run()
    site.check()
