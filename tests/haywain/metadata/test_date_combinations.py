"""Conventions for dates, two at a time."""

from contextlib import redirect_stdout
from itertools import product

import pytest
from edtf import parse_edtf

from haywain.metadata.date_kinds import joined, qualified
from haywain.metadata.dates import from_coded, to_edtf

PERIODS = (
    "1950|1950?|ca. 1950|1950s|1900s|195-|[195-?]|19--|19th century|late 19th century|May 1950|3 May 1950"
    "|Spring 1950|500 BC|5th century BC|1234 AH|1234/1819|1950-1955|1950 or 1951"
)
FORMS = (
    "before {}|not after {}|after {}|since {}|{}-|{}-?|?-{}|ca. {}|{}?|{}-1985|{}-ca. 1985|1800-{}|1800?-{}"
    "|{} or 1985|{} [i.e. 1985]|1985 [i.e. {}]|London, {}|after {}, before 1985"
)

DATES = {
    "pre-1950s": "../1949",
    "vor dem 19. Jh.": "../1799",
    "after 19th century": "1900/..",
    "until the 1950s": "../1959",
    "since the 1950s": "1950/..",
    "1975-[198-]": "1975/198X",
    "[197-]-[198-]": "197X/198X",
    "[197-]-ca. 1985": "1970~/1985~",
    "1890-1900s": None,
    "1985 [i.e. 197-]": "197X",
    "1978 [i.e. 79]": "1979",
    "1234/1819 [i.e. 1820]": "1820",
    "dès 1950": "1950/..",
    "Printed at Leeds in the year 1920": "1920",
    "1920 in Leeds": "1920",
    "sometime in the 1950s": "195X",
}
NO_DATES = (
    "post-1900s|before late 19th century|after early 1950s|before 195-|after 1950s, before 1985"
    "|18th or 20th century|1950s or 1985|May 1950 or 1985|1950 or 1951, 1985|1978 [i.e. 12 May]|195-??"
    "|1950/51 Samvat|1950/1951 Samvat|[1950] Samvat|Hasta el año 1950|do roku 1950|jusqu'en 1950"
    "|up to the year 1950|Maybe in 1950|Printed in Leeds maybe in 1950|Begun in 1920|1950 at the latest"
    "|vel 1985"
)


@pytest.mark.parametrize(("text", "edtf"), [*DATES.items(), *((text, None) for text in NO_DATES.split("|"))])
def test_a_combination_is_right_or_absent(text, edtf):
    assert to_edtf(text) == edtf


def test_every_combination_is_valid_and_reads_back_as_itself():
    texts = (form.format(period) for form, period in product(FORMS.split("|"), PERIODS.split("|")))
    dates = set(filter(None, map(to_edtf, texts)))
    assert len(dates) > 100
    for edtf in dates:
        with redirect_stdout(None):
            assert parse_edtf(edtf) is not None
        assert from_coded(edtf) == edtf


def test_points_and_qualifiers_with_unknown_digits():
    assert joined("197X", None, "9999") == "197X/XXXX"
    assert joined("197X", "1985?") == "1970?/1985?"
    assert qualified("197X/1985", "approximate") == "1970~/1985~"
    assert qualified("197X/XXXX", "questionable") == "1970?/"
