from haywain.ledger.duplicates import Duplicates


def filled(sources, count):
    """An index in which all sources have the same records, and a list that grows with SQLite's work."""
    index, steps = Duplicates(""), []
    index.prepare(sources)
    index._connection.set_progress_handler(lambda: steps.append(1), 100)
    for source in sources:
        position = index.position(source, "", bool)
        for key in range(count):
            index.save(source, [key], [(key, key, 0, "doi:10.5555/a", b"{}")], position, (0, 0))
    return index, steps


def steps_to_pair(count):
    index, steps = filled(["a", "b"], count)
    assert sum(len(index.pairs(*doubled)) for doubled in index.doubled().items()) == count
    return len(steps)


def steps_to_count(sources):
    index, steps = filled(names := [f"s{number}" for number in range(sources)], 20)
    assert index.doubled() == {name: [*range(20)] for name in names}
    return len(steps)


def test_the_work_grows_no_faster_than_the_number_of_records():
    assert steps_to_pair(800) < 5 * steps_to_pair(200)


def test_counting_grows_no_faster_than_the_number_of_sources():
    assert steps_to_count(80) < 5 * steps_to_count(20)
