"""A history is plain data, drawn from a seed, so that it can be printed, replayed and shrunk."""

from dataclasses import dataclass, replace
from random import Random

from tests.simulation.feeds import FeedProvider
from tests.simulation.iiif import IiifProvider
from tests.simulation.oai import OaiProvider
from tests.simulation.provider import DAY, HOUR
from tests.simulation.services import ServiceProvider

PROVIDERS = {"oai": OaiProvider, "iiif": IiifProvider, "feed": FeedProvider, "service": ServiceProvider}

KINDS = ("add", "add", "edit", "edit", "move", "delete", "delete", "delete", "re-add", "re-add")
KINDS_DURING_RUNS = (*KINDS, "move", "move", "move", "edit")  # more of those that shift a list
WAITS = (0, 0, 1, 90, 2 * HOUR, 11 * HOUR, DAY, DAY, 3 * DAY, 9 * DAY)
OUTAGES = ("500", "503", "maintenance page", "cut off")


@dataclass(frozen=True)
class Change:
    kind: str
    how_many: int
    seed: int


@dataclass(frozen=True)
class Wait:
    seconds: int


@dataclass(frozen=True)
class Outage:
    kind: str
    requests: int


@dataclass(frozen=True)
class Kill:
    delay: float  # seconds, so that a kill can also fall between requests and after the last


@dataclass(frozen=True)
class During:
    """Happens just before the answer to a run's nth request, or to its nth request for a list."""

    nth: int
    lists_only: bool
    event: Change | Outage | Kill


@dataclass(frozen=True)
class Run:
    options: tuple = ()
    during: tuple = ()
    accepts: bool = False  # adds --accept-deletions, if the run before held deletions


@dataclass(frozen=True)
class History:
    type: str
    seed: int
    habits: dict
    steps: tuple


def draw(type, seed):
    random = Random(f"{type} {seed}")
    habits = {name: random.choice(choices) for name, choices in PROVIDERS[type].HABITS.items()}
    for name, choices in PROVIDERS[type].SIGNS.items():
        habits[name] = Random(f"{type} {seed} {name}").choice(choices)
    size = habits["size"]
    pages = PROVIDERS[type].list_requests(habits)
    steps = [Wait(random.choice(WAITS))]
    for number in range(random.randint(4, 7)):
        if number:
            for _ in range(random.choice((0, 1, 1, 2, 3))):
                steps += [Wait(random.choice(WAITS)), *_draw_changes(random, size, KINDS)]
            steps.append(Wait(random.choice(WAITS)))
        steps.append(_draw_run(random, size, pages, is_first=not number))
    return History(type, seed, habits, tuple(step for step in steps if step != Wait(0)))


def _draw_changes(random, size, kinds):
    # Bulk changes fall on both sides of the guard's "more than ten and more than a fifth".
    bulk = random.choice((6, 10, 11, 12, size // 5, size // 5 + 1, size // 2))
    how_many = max(1, random.choice((1, 1, 1, 2, 3, bulk, bulk)))
    # A deletion and an arrival together leave the total as it was.
    kinds = ("delete", "add") if random.random() < 0.15 else (random.choice(kinds),)
    return [Change(kind, how_many, random.getrandbits(16)) for kind in kinds]


def _draw_run(random, size, pages, is_first):
    if not is_first and random.random() < 0.07:
        return Run(("--offline",))
    options = random.choices([(), ("--full",), ("--limit", str(random.randint(1, size)))], (78, 14, 8))[0]
    groups = []
    if random.random() < 0.55:
        groups += [_draw_changes(random, size, KINDS_DURING_RUNS) for _ in range(random.randint(1, 3))]
    trouble = random.random()
    if trouble < 0.15:
        groups.append([Outage(random.choice(OUTAGES), random.choice((1, 1, 3, 1000)))])
    elif trouble < 0.27:
        groups.append([Kill(random.choice((0, 0, 0.002, 0.01)))])
    during = []
    for events in groups:
        lists_only = random.random() < 0.75
        # Most events fall within the first reading of the lists, and the rest in whatever follows it.
        # A change before the first request would be no different from one between runs.
        first = 2 if isinstance(events[0], Change) else 1
        nth = random.randint(first, random.choice((first + 1, pages + 1, pages + 1, 3 * pages + 3)))
        during += [During(nth, lists_only, event) for event in events]
    return Run(options, tuple(during), accepts=random.random() < 0.6)


def simpler(history):
    """Yields histories with one step, event or habit less, or with a smaller change."""
    steps = history.steps
    for index in reversed(range(len(steps))):
        for fewer in [(), *((step,) for step in _simpler_steps(steps[index]))]:
            yield replace(history, steps=steps[:index] + fewer + steps[index + 1 :])
    for name, (plainest, *_) in (PROVIDERS[history.type].HABITS | PROVIDERS[history.type].SIGNS).items():
        if history.habits[name] != plainest:
            yield replace(history, habits=history.habits | {name: plainest})


def _simpler_steps(step):
    if isinstance(step, Change) and step.how_many > 1:
        yield replace(step, how_many=1)
    if isinstance(step, Run):
        if step.options:
            yield replace(step, options=())
        for index in range(len(step.during)):
            yield replace(step, during=step.during[:index] + step.during[index + 1 :])
