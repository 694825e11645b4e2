import pytest

from haywain.metadata.edtf import is_edtf, overlaps, year_range


@pytest.mark.parametrize(
    ("edtf", "years"),
    {
        "1985-04-12T23:20:30-04": (1985, 1985),
        "189X?": (1890, 1899),
        "14XX/15XX": (1400, 1599),
        "-04XX": (-499, -400),
        "0000": (0, 0),
        "1968/..": (1968, None),
        "/1968-04": (None, 1968),
        "2001-21": (2001, 2001),
        "?2004-06-~11": (2004, 2004),
        "[1667,1668,1670..1672]": (1667, 1672),
        "[..1760-12-03]": (None, 1760),
        "{1960,1961-12..}": (1960, None),
        "1950S2": (1900, 1999),
        "Y-17E7": (-170_000_000, -170_000_000),
        "XXXX-02-29": (None, None),
    }.items(),
)
def test_the_years_of_a_valid_value(edtf, years):
    assert is_edtf(edtf)
    assert year_range(edtf) == years


@pytest.mark.parametrize(
    "text",
    [
        "",
        "85",
        "-0000",
        "1900-02-29",
        "1985-13",
        "1985-4X",
        "2008/1964",
        "../..",
        "[]",
        "[1900..,1950]",
        "Y1985",
    ],
)
def test_invalid_values(text):
    assert not is_edtf(text)
    assert year_range(text) == (None, None)


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("1905-06", "1905/1906", True),
        ("19XX", "1999-12-31", True),
        ("../1900", "1900/..", True),
        ("1377", "1998", False),
        ("1905-06", "1905-07~", False),
        ("1900", "undated", False),
    ],
)
def test_overlap(one, other, expected):
    assert overlaps(one, other) == overlaps(other, one) == expected
