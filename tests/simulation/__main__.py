"""Plays many histories on all cores, or replays one."""

import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache

import click

from tests.simulation.harvester import Harvester
from tests.simulation.history import PROVIDERS, draw
from tests.simulation.play import play, shrink

FULL_REPORTS = 3


@click.command()
@click.argument("types", nargs=-1, type=click.Choice(list(PROVIDERS)))
@click.option("--histories", default=2000, show_default=True, help="How many, shared among the types.")
@click.option("--seed", default=0, show_default=True, help="The first seed of each type.")
@click.option("--jobs", default=os.cpu_count(), help="Histories to play at once.  [default: one a core]")
@click.option("--replay", type=int, metavar="SEED", help="Print one history, with its events and requests.")
@click.option("--shrink", "shrinks", is_flag=True, help="With --replay, drop what the failure does not need.")
def main(types, histories, seed, jobs, replay, shrinks):
    """Play seeded histories against model providers of the given types, or of all."""
    types = types or list(PROVIDERS)
    if replay is not None:
        with Harvester() as harvester:
            outcomes = [(shrink if shrinks else play)(draw(type, replay), harvester) for type in types]
        click.echo("\n\n".join(outcome.report for outcome in outcomes))
        sys.exit(any(outcome.broken for outcome in outcomes))

    cases = [(types[number % len(types)], seed + number // len(types)) for number in range(histories)]
    played, failed = Counter(), Counter()
    with ProcessPoolExecutor(jobs) as pool:
        for (type, seed), outcome in zip(cases, pool.map(play_case, cases), strict=True):
            played[type] += 1
            if outcome.broken:
                failed[type] += 1
                if failed.total() <= FULL_REPORTS:
                    click.echo(f"{outcome.report}\n")
                click.echo(f"FAILED {type} {seed}: {outcome.broken}. {outcome.detail[:150]}")
    for type in played:
        click.echo(f"{type}: {failed[type]} of {played[type]} histories failed.")
    sys.exit(bool(failed))


@cache
def own_harvester():
    """One for each process of the pool. Its worker ends when that process does, and closes the pipe."""
    return Harvester()


def play_case(case):
    return play(draw(*case), own_harvester())


if __name__ == "__main__":
    main()
