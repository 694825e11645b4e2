"""Notices a folder that holds several full exports, where one and its updates are expected.

An update has the records that have changed. Only another export repeats most of them as they were.
"""

from array import array
from collections.abc import Iterable, Iterator
from itertools import chain

from xxhash import xxh3_64_intdigest

from haywain.batch import Item
from haywain.run import Run
from nodes.sources.marc.settings import MarcSource


class Exports:
    def __init__(self) -> None:
        self._files: dict[str, array[int]] = {}  # for each record, the hashes of its id and of its version

    def noting(self, name: str, items: Iterable[Item]) -> Iterator[Item]:
        hashes = self._files[name] = array("Q")
        for item in items:
            changed = (item.datestamp or "")[:14]  # the 005 with which its label starts
            hashes.extend((_hash(item.id), _hash(f"{item.id} {item.state} {changed * changed.isdigit()}")))
            yield item

    def check(self, run: Run[MarcSource]) -> None:
        """Once all is stored. The run falls short if a record is live that only an earlier export has."""
        if len(self._files) < 2:
            return
        import numpy as np

        ids, versions = (
            np.concatenate([np.frombuffer(one, "u8") for one in self._files.values()]).reshape(-1, 2).T
        )
        files = np.repeat(
            np.arange(len(self._files), dtype="u4"), [len(x) // 2 for x in self._files.values()]
        )

        def comes_again(keys: "np.ndarray") -> "np.ndarray":
            """Whether a later file has each."""
            order = np.argsort(keys, kind="stable")
            ordered = keys[order]
            again = np.empty(len(keys), bool)
            again[order] = files[order[np.searchsorted(ordered, ordered, "right") - 1]] > files[order]
            return again

        is_repeated, is_last = comes_again(versions), ~comes_again(ids)
        if 2 * len(np.unique(ids[is_repeated])) <= is_last.sum():
            return
        is_replaced = 2 * np.bincount(files, is_repeated) > np.bincount(files)
        is_dropped = is_last & is_replaced[files]
        dropped = dict(zip(ids[is_dropped].tolist(), files[is_dropped].tolist(), strict=True))
        live = chain.from_iterable(run.ledger.select.live()) if dropped else ()
        if left := sorted(entry.id for entry in live if _hash(entry.id) in dropped):
            run.fall_short(
                f"Later files repeat most of {list(self._files)[dropped[_hash(left[0])]]}, as a newer full "
                f"export would, but lack some records ({len(left):,}, such as {left[0]}), which stay. Remove "
                "the older export or, if the files only add to each other, set `changes_only: true`."
            )


def _hash(text: str) -> int:
    return xxh3_64_intdigest(text.encode(errors="replace"))
