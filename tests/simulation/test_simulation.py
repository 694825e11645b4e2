import pytest

from tests.simulation.harvester import Harvester
from tests.simulation.history import draw
from tests.simulation.play import play

SEEDS = {"service": range(20), "oai": range(20), "iiif": range(12), "feed": range(20)}


@pytest.fixture(scope="module")
def harvester():
    with Harvester() as harvester:
        yield harvester


@pytest.fixture(scope="module")
def old_harvester(old_release):
    with Harvester(old_release.environment()) as harvester:
        yield harvester


@pytest.mark.parametrize(("type", "seed"), [(type, seed) for type in SEEDS for seed in SEEDS[type]])
def test_a_history_keeps_every_property(harvester, type, seed):
    outcome = play(draw(type, seed), harvester)
    if outcome.broken:
        pytest.fail(outcome.report, pytrace=False)


# These histories use one connection and no kills, so that timing does not decide them. A change to what is
# drawn gives each seed another history, and needs new seeds here.
@pytest.mark.parametrize(
    ("type", "seed", "broken"),
    [
        ("oai", 26, "safe"),
        ("oai", 24, "exact"),
        ("oai", 38, "offline"),
        ("iiif", 9, "safe"),
        ("iiif", 23, "exact"),
        ("feed", 14, "exact"),
        ("feed", 2, "offline"),
    ],
)
def test_the_old_release_breaks_the_properties(old_harvester, type, seed, broken):
    outcome = play(draw(type, seed), old_harvester)
    assert outcome.broken == broken, outcome.report
