"""Rows at the top and the foot of a table that may be about it: instructions, a footer, a legend.

They may also be records, so they are neither skipped nor taken.
"""

import re
from collections.abc import Sequence
from itertools import islice

from nodes.sources.table.header import Row
from nodes.sources.table.rows import has_digit, is_second_header, is_unlike, may_be_footer

_MAX_FOOT = 100  # rows
_MAX_INSTRUCTIONS = 3

_INSTRUCTS = re.compile(
    r"(?i)[(\[<].*[)\]>]$|"
    r"\W*(required|optional|mandatory|example|enter|do not|pflicht\w*|obligatoire)(?![\w-])|e\.g\."
).match
_DESCRIBES_ID = re.compile(
    r"(?i)\b(id|identif\w+|unique|number|no|nr|code|ref(erence)?|shelf ?mark|signatur|cote)\b|nummer"
).search
_HEADS_LEGEND = re.compile(r"(?i)(legende?|légende|key|codes?|notes?|abbreviations?)\W*").fullmatch


def instructions_in(sample: Sequence[Row], headings: list[str], id_at: int) -> set[int]:
    """The numbers of the first rows, if they are of another kind than the two that follow."""
    filled = (row for row in sample if len(row[1]) > id_at and row[1][id_at].strip())
    first = list(
        islice((row for row in filled if not is_second_header(row[1], headings)), _MAX_INSTRUCTIONS + 2)
    )
    parents = {cell.strip() for _, cells in sample for cell in (*cells[:id_at], *cells[id_at + 1 :])}
    for count in range(min(_MAX_INSTRUCTIONS, len(first) - 1), 0, -1):
        pairs = ((cells, usual) for _, cells in first[:count] for _, usual in first[count : count + 2])
        if all(_instructs(cells, usual, id_at, parents) for cells, usual in pairs):
            return {number for number, _ in first[:count]}
    return set()


def _instructs(cells: list[str], usual: list[str], id_at: int, parents: set[str]) -> bool:
    id, usual_id = cells[id_at].strip(), usual[id_at].strip()
    if _INSTRUCTS(id):
        return not _INSTRUCTS(usual_id)
    if (id in parents and id not in cells[:id_at] + cells[id_at + 1 :]) or not is_unlike(id, usual_id):
        return False
    if not has_digit(usual_id):  # where ids are words, they differ in every way
        return False
    if has_digit(id):
        return id.count(" ") > 2
    pairs = zip(cells, usual, strict=False)
    words_for_numbers = sum(bool(ours) and not has_digit(ours) and one[:1].isdigit() for ours, one in pairs)
    is_prose = " " in id and (" " not in usual_id or id.count(" ") > 3 or bool(_DESCRIBES_ID(id)))
    return is_prose or words_for_numbers > usual_id[0].isdigit()


class Foot:
    """Follows the rows that would be records, to tell whether the latest may all be below the table."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._count = 0  # of such rows
        self._is_legend = False  # one of them says so, and then the codes that follow may be like ids

    def takes(self, id: str, last_id: str, cells: list[str], filled: int, is_apart: bool) -> bool:
        """`last_id` is of the last record, from which a blank row or a note may set this one apart."""
        is_sparse, is_taken = 2 * filled <= max(self._width, 4), False
        if is_apart or self._count or filled == 1:
            is_heading = bool(_HEADS_LEGEND(id)) and last_id != " "
            self._is_legend |= is_heading
            is_other = is_unlike(id, last_id) and (is_sparse or not has_digit(id))
            is_taken = is_heading or is_other or (self._is_legend and is_sparse)
        if (is_taken or (is_sparse and may_be_footer(id, last_id, cells))) and self._count < _MAX_FOOT:
            self._count += 1
            return True
        self._count, self._is_legend = 0, False
        return False
