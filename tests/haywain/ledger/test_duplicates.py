from haywain.ledger.duplicates import Duplicates


def steps_to_find(count):
    """How many hundreds of instructions SQLite runs to store and pair so many records of two sources."""
    index, steps = Duplicates(""), []
    index.prepare(["a", "b"])
    index._connection.set_progress_handler(lambda: steps.append(1), 100)
    for source in "ab":
        position = index.position(source, "", 0)
        for key in range(count):
            index.save(source, [key], [(key, key, 0, "doi:10.5555/a")], position)
    assert sum(map(len, index.pairs())) == count
    return len(steps)


def test_the_work_grows_no_faster_than_the_number_of_records():
    assert steps_to_find(800) < 5 * steps_to_find(200)
