from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from haywain import sorting


@given(st.lists(st.tuples(st.text(), st.binary(), st.none())), st.integers(1, 9), st.integers(1, 40))
def test_it_sorts_as_in_memory(rows, most, most_bytes):
    with patch.multiple(sorting, RUN_ROWS=most, RUN_BYTES=most_bytes):
        found = list(sorting.sorted_on_disk(rows, lambda row: len(row[1])))
    assert found == sorted(rows, key=lambda row: row[0])
