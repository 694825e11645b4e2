"""Which of a description's dates is that of the work. MARC has its own tests."""

import pytest

DEPOSIT = "2020-01-02T03:04:05Z"
HANDLE = "<dc:identifier>https://hdl.handle.net/1/2</dc:identifier>"


def dc(*dates, rest=""):
    return f"<oai_dc:dc>{''.join(f'<dc:date>{date}</dc:date>' for date in dates)}{rest}</oai_dc:dc>"


def dim(**dates):
    fields = (f'<field mdschema="dc" element="date" qualifier="{k}">{v}</field>' for k, v in dates.items())
    return f'<dim xmlns="http://www.dspace.org/xmlns/dspace/dim">{"".join(fields)}</dim>'


def mods(*dates, origin=""):
    """Each date is an element's name with its attributes, and its text."""
    elements = "".join(f"<{tag}>{text}</{tag.split()[0]}>" for tag, text in dates)
    return f'<mods xmlns="http://www.loc.gov/mods/v3"><originInfo {origin}>{elements}</originInfo></mods>'


def datacite(year, **dates):
    elements = "".join(f'<date dateType="{kind}">{text}</date>' for kind, text in dates.items())
    content = f"<publicationYear>{year}</publicationYear><dates>{elements}</dates>"
    return f'<resource xmlns="http://datacite.org/schema/kernel-4">{content}</resource>'


START, END = 'dateIssued point="start"', 'dateIssued point="end"'
CODED = 'dateIssued encoding="marc"'


@pytest.mark.parametrize(
    ("description", "date"),
    [
        (dc(DEPOSIT, "2025-01-01", "2019"), "2019"),
        (dc("info:eu-repo/date/embargoEnd/2025-01-01", "2019"), "2019"),
        (dc("Digitized 2005", "1850"), "1850"),
        (dc(DEPOSIT, DEPOSIT), None),
        (dc(DEPOSIT, rest=HANDLE), None),
        (dc(DEPOSIT), DEPOSIT),
        (dc("1929-09-20T08:00:00Z", rest=HANDLE), "1929-09-20T08:00:00Z"),
        (dc(rest="<terms:available>2025-01-01</terms:available>"), None),
        (dim(accessioned=DEPOSIT, available="2025-01-01", issued="2019"), "2019"),
        (dim(accessioned=DEPOSIT, issued=DEPOSIT, created="1850"), "1850"),
        (dim(accessioned=DEPOSIT, copyright="1984"), "1984"),
        (mods(('dateIssued encoding="edtf"', "2001-21")), "2001-21"),
        (mods(('dateIssued encoding="marc"', "19uu")), "19XX"),
        (mods(("dateIssued", "c1920"), ('dateIssued encoding="marc"', "1920")), "1920"),
        (mods(("copyrightDate", "c1920")), "1920"),
        (mods(('dateIssued qualifier="questionable"', "ca. 1900")), "1900%"),
        (mods(('dateIssued qualifier="approximate"', "1900-1910")), "1900~/1910~"),
        (mods(('dateIssued qualifier="inferred"', "1900")), "1900"),
        (
            mods((START, "1900-05-01"), (f'{END} qualifier="questionable"', "1910-06-02")),
            "1900-05-01/1910-06-02?",
        ),
        (mods((START, "1900"), (END, "1900")), "1900"),
        (mods((START, "1900"), (END, "")), "1900"),
        (mods((START, "1900")), "1900/"),
        (mods((START, "[192-?]"), (END, "[193-?]")), "1920?/1939?"),
        (mods((START, "[1921 or 1922]"), (END, "1930-1935")), "1921/1935"),
        (mods(("dateIssued", "1377."), (CODED, "1998")), "1998"),
        (mods(("dateIssued", "5758"), ('dateIssued encoding="w3cdtf"', "1998")), "1998"),
        (mods(("dateIssued", "ca. 1998"), (CODED, "1998")), "1998~"),
        (mods(("dateIssued", "1500"), (f'{CODED} qualifier="questionable"', "1500")), "1500?"),
        (mods((CODED, "1377"), ("dateIssued", "1377 [1998]")), "1998"),
        (mods((CODED, "1280"), ("dateIssued", "1280 H.")), None),
        (mods(("dateIssued", "1280 AH"), ("copyrightDate", "2010")), None),
        (mods(("dateIssued", "[n.d.]"), ("copyrightDate", "1920")), "1920"),
        (dc("1280 AH", "2010-05-05"), None),
        (dc("1280 AH", "1863"), "1863"),
        (dc("03/04/2020", "2020-04-03"), "2020-04-03"),
        (dc("03/04/2020", "2020-12-25"), None),
        (dc("Ming dynasty", "2019-05-05"), None),
        (dc("Ming dynasty", "1368-1644"), "1368/1644"),
        (dim(issued="1390/05/12", created="2015"), None),
        (datacite("2025", Issued="1280 AH"), None),
        (mods((START, "1900"), (f'{END} encoding="marc"', "9999")), "1900/.."),
        (mods((END, "1910")), "/1910"),
        (mods(('dateOther type="embargo"', "2025")), None),
        (mods(('dateOther type="birth" keyDate="yes"', "1656")), None),
        (mods(('dateOther type="conserved"', "1990")), None),
        (mods(('dateOther type="production"', "1850")), "1850"),
        (mods(("dateIssued", "2005"), origin='displayLabel="Digitization"'), None),
        (datacite("2025", Available="2025-01-01", Created="2019"), "2019"),
        (datacite("2019", Submitted="2018", Updated="2021"), "2019"),
    ],
)
def test_the_date_is_that_of_the_work(described, description, date):
    assert described(description).date == date
