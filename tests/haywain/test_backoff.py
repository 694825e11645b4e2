from haywain.backoff import backoff


def test_waits_double_up_to_the_longest_however_long_an_outage_lasts():
    assert [backoff(attempt, 0.5, 30) for attempt in (0, 1, 2, 6, 100_000)] == [0.5, 1, 2, 30, 30]
