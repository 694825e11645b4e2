from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import given
from hypothesis import strategies as st

from haywain.batch import Entry
from haywain.ledger.ledger import Ledger

ENTRIES = [Entry(f"id{key}", key=key) for key in range(1, 9)]


@given(st.lists(st.lists(st.tuples(st.sampled_from(ENTRIES), st.booleans()), max_size=8), max_size=12))
def test_each_key_keeps_its_last_two_records_and_little_else(batches):
    last, earlier = {}, {}
    with TemporaryDirectory() as folder, closing(Ledger(Path(folder))) as ledger, ledger.transaction():
        for number, batch in enumerate(batches):
            outputs = [
                (entry, (f"{entry.id} {number} {n}".encode(), None)) for n, (entry, _) in enumerate(batch)
            ]
            superseded = {entry.key for entry, keeps in batch if keeps and entry.key in last}
            ledger.save_outputs(outputs, superseded)
            earlier |= {key: last[key] for key in superseded}
            last |= {entry.key: output for entry, output in outputs}
            assert sorted(ledger.outputs(ENTRIES)) == sorted(last.values())
            assert sorted(ledger.outputs(ENTRIES, earlier=True)) == sorted(earlier.values())
        assert ledger.value("SELECT total(size) FROM blocks") <= 2 * (len(last) + len(earlier))
