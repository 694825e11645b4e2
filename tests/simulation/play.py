"""Plays a history against `haywain run`, and checks the properties after every run."""

import tempfile
import threading
import time
import traceback
from dataclasses import dataclass, replace
from random import Random
from types import SimpleNamespace
from urllib.parse import unquote

from tests.simulation.history import PROVIDERS, Change, Kill, Outage, Run, Wait, simpler
from tests.simulation.provider import DAY, HOUR, WEEK, http_date, iso_date
from tests.support.web import MAINTENANCE, Reply, Web
from tests.support.workspace import Workspace

RUNS_TO_CONVERGE = 2
MOST_REQUESTS = 1500  # in one run; the longest list has under 200 records


class Violation(Exception):
    """Its arguments are the property that was broken, and how."""


@dataclass
class Outcome:
    broken: str | None  # the property
    detail: str
    report: str


def play(history, harvester):
    with tempfile.TemporaryDirectory(prefix="haywain-simulation-") as folder:
        simulation, broken, detail = Simulation(history, harvester, Workspace(folder)), None, ""
        try:
            simulation.play()
        except Violation as violation:
            broken, detail = violation.args
        finally:
            simulation.web.close()
    lines = [
        f"{history.type} history {history.seed}. Replay: python -m tests.simulation {history.type} "
        f"--replay {history.seed}",
        f"Habits: {', '.join(f'{name}={value}' for name, value in history.habits.items())}",
        *simulation.log,
        f"Broken: {broken}. {detail}" if broken else "All properties hold.",
    ]
    url = simulation.web.url
    return Outcome(broken, detail.replace(url, ""), "\n".join(lines).replace(url, ""))


def shrink(history, harvester):
    """The outcome of the simplest history found that breaks the same property."""
    outcome = play(history, harvester)
    while outcome.broken:
        for candidate in simpler(history):
            if (result := play(candidate, harvester)).broken == outcome.broken:
                history, outcome = candidate, result
                break
        else:
            break
    return outcome


class Simulation:
    def __init__(self, history, harvester, workspace):
        self.history, self.harvester, self.workspace = history, harvester, workspace
        self.habits, self.web = SimpleNamespace(**history.habits), Web({"*": self._answer})
        self.provider = PROVIDERS[history.type](self.habits, self.web.url, history.seed)
        self.log, self._lock, self._began = [], threading.Lock(), time.monotonic()
        self.exported = {}
        self.is_held = self.is_incomplete = self.was_killed = False
        self.live_throughout = set()
        self.maybe_stored = set()  # every id that the ledger may hold as live
        self.harvested = set()  # by the last complete run
        self.fewest_exported = 0  # since the last complete run
        self.current = None  # the state of the run under way

    def play(self):
        self.provider.populate()
        self.provider.run_ended()
        self.workspace.source(**self.provider.source(), connections=self.habits.connections)
        for step in self.history.steps:
            match step:
                case Wait(seconds):
                    self.provider.wait(seconds)
                case Change():
                    self._change(step)
                    self.provider.moved.clear()
                case Run():
                    self._run(step)
        self.log.append("The provider behaves from here on.")
        self.provider.behaves = True
        self._converge()
        if self._differences():  # which were excused
            self.provider.wait(WEEK + DAY)
            self._converge()

    def _converge(self):
        for _ in range(RUNS_TO_CONVERGE):
            self.provider.wait(60)
            if self._run(Run()) == 0 or (self.is_held and self._run(Run(accepts=True)) == 0):
                return
        raise Violation("converges", f"None of {RUNS_TO_CONVERGE} runs at a quiet provider exited 0.")

    def _change(self, change, indent=""):
        numbers = self.provider.change(change.kind, change.how_many, Random(change.seed))
        self.log.append(f"{indent}{iso_date(self.provider.now)} {change.kind} {numbers}")

    def _run(self, run):
        provider, killable = self.provider, any(isinstance(one.event, Kill) for one in run.during)
        options = [*run.options, *["--accept-deletions"] * (run.accepts and self.is_held and not killable)]
        # What a killed run removed shows only in the next export, so the two are judged together.
        protected = provider.protected()
        self.live_throughout = self.live_throughout & protected if self.was_killed else protected
        self.maybe_stored |= protected
        self.log.append(f"{iso_date(provider.now)} haywain run {' '.join(options)}")
        self.current = state = SimpleNamespace(
            during=run.during, requests=0, lists=0, outage=Outage("", 0), is_quiet=True, fault=None
        )
        # Real time is added so that the client's clock never goes back.
        clock = provider.now + self.habits.client_skew_hours * HOUR + time.monotonic() - self._began
        result = self.harvester.run(
            ["run", *options, "--config", str(self.workspace.config)], clock, killable
        )
        with self._lock:
            self.current = None
        before, self.exported = self.exported, self._export()
        said = (
            f"exit {result.code}: {result.text.partition('The output is in')[0].strip()}" if result else None
        )
        self.log.append(f"  {said or 'killed'} ({len(self.exported)} exported)")
        self.fewest_exported = min(self.fewest_exported, len(self.exported))

        if state.fault:
            raise Violation("runs", state.fault)
        if removed := (before.keys() & self.live_throughout) - self.exported.keys():
            raise Violation("safe", f"Live records were removed: {sorted(removed)}.")
        if result:
            self._check(result, options, state, before)
        self.was_killed = not result
        if "--offline" not in options:
            provider.run_ended()
            self.is_incomplete = self.workspace.summary()["status"] != "complete"
        return result and result.code

    def _check(self, result, options, state, before):
        if result.code not in (0, 1) or "fault in the program" in result.text:
            raise Violation("runs", result.text)
        if "--offline" in options:
            if state.requests:
                raise Violation("offline", "It asked the provider.")
            if self.is_incomplete and result.code == 0:
                raise Violation("offline", "It overturned an incomplete verdict.")
            return
        self._check_guard(result, options, state, before)
        if result.code == 0 and state.is_quiet:
            excused = set() if "--full" in options else self.provider.excused()
            if wrong := [text for id, text in self._differences().items() if id not in excused]:
                raise Violation("exact", f"A quiet run exited 0, but {'; '.join(wrong)}.")
        if result.code == 0:
            self.maybe_stored, self.fewest_exported = set(self.exported), len(self.exported)
            self.harvested = set(self.exported)

    def _check_guard(self, result, options, state, before):
        """Records that came since the last complete run may be counted or not, whichever suits the run."""
        gone, total = len(self.maybe_stored - self.live_throughout), self.fewest_exported
        asks_to_accept = result.code == 1 and "--accept-deletions" in result.text
        self.is_held = asks_to_accept and is_mass_deletion(gone, total)
        self.is_held |= asks_to_accept and self.provider.may_have_gap(self.harvested)
        # A disturbed run may have other doubts about a deletion, which the next run must settle unaided.
        if asks_to_accept and not self.is_held and state.is_quiet and not state.outage.kind:
            raise Violation("guarded", f"Deletions were held, but only {gone} of {total} have gone.")
        removed = len(before.keys() - self.exported.keys())
        is_unguarded = "--accept-deletions" in options or self.was_killed
        if not is_unguarded and is_mass_deletion(removed, len(self.maybe_stored)):
            raise Violation("guarded", f"{removed} of {len(before)} were removed without a hold.")

    def _differences(self):
        live, differences = self.provider.live(), {}
        for id in sorted((live.keys() | self.exported.keys()) - self.provider.optional()):
            if id not in self.exported:
                differences[id] = f"{id} is missing"
            elif id not in live:
                differences[id] = f"{id} should have gone"
            elif live[id] != self.exported[id]:
                differences[id] = f"{id} is {self.exported[id]!r}, not {live[id]!r}"
        return differences

    def _export(self):
        try:
            return self.workspace.titles()
        except FileNotFoundError:
            return {}
        except AssertionError:
            raise Violation("exact", "A record is in the export twice.") from None

    def _answer(self, request):
        with self._lock:
            if not (state := self.current):  # a killed run's last request
                return Reply(status=500)
            try:
                reply = self._answer_in_run(request, state)
            except Exception:
                state.fault = f"The model could not answer {request.target}:\n{traceback.format_exc()}"
                return Reply(status=500)
            return replace(reply, headers=reply.headers | {"Date": http_date(self.provider.now)})

    def _answer_in_run(self, request, state):
        is_list = self.provider.is_list(request)
        state.requests += 1
        state.lists += is_list
        if state.requests > MOST_REQUESTS:
            state.fault = f"The run made over {MOST_REQUESTS} requests."
            return Reply(status=500)
        for one in state.during:
            if (is_list and one.nth == state.lists) if one.lists_only else one.nth == state.requests:
                self._happen(one.event, state)
        reply, note = self.provider.answer(request), ""
        if state.outage.requests:
            state.outage = replace(state.outage, requests=state.outage.requests - 1)
            cut = state.outage.kind in ("cut off", "maintenance page") and self.provider.cut_short(request)
            reply, note = cut or spoil(reply, state.outage.kind), f" (outage: {state.outage.kind})"
        self.log.append(f"    {unquote(request.target)} -> {self.provider.describe(reply)}{note}")
        return reply

    def _happen(self, event, state):
        match event:
            case Change():
                state.is_quiet = False
                self.provider.now += event.seed % 2  # half come in the same second as the last answer
                self._change(event, indent="  ")
                self.live_throughout &= self.provider.protected()
                self.maybe_stored |= self.provider.protected()
            case Outage():
                state.outage = event
            case Kill(delay):
                self.log.append(f"  SIGKILL in {delay} s")
                self.harvester.kill(delay)


def is_mass_deletion(gone, total):
    return gone > 10 and gone > total / 5


def spoil(reply, outage):
    if outage == "maintenance page":
        return Reply(MAINTENANCE, headers={"Content-Type": "text/html"})
    if outage == "cut off":
        return replace(reply, cut_at=len(reply.body) // 2)
    return Reply("Sorry", int(outage))
