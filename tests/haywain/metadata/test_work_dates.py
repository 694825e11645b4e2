"""Which of a description's dates is that of the work. MARC has its own tests."""

from itertools import permutations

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


def dspace_mods(*dates):
    extension = f"<extension><dateAccessioned>{DEPOSIT}</dateAccessioned></extension></mods>"
    return mods(*dates).replace("</mods>", extension)


def datacite(year, **dates):
    elements = "".join(f'<date dateType="{kind}">{text}</date>' for kind, text in dates.items())
    content = f"<publicationYear>{year}</publicationYear><dates>{elements}</dates>"
    return f'<resource xmlns="http://datacite.org/schema/kernel-4">{content}</resource>'


def time_span(begin, end):
    return f"""<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
      <ProvidedCHO><terms:created rdf:resource="#t"/></ProvidedCHO>
      <TimeSpan rdf:about="#t"><begin>{begin}</begin><end>{end}</end></TimeSpan></rdf:RDF>"""


ARXIV = "<dc:identifier>http://arxiv.org/abs/0704.0001</dc:identifier>"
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
        (dim(accessioned=DEPOSIT, issued="2020-01-02T03:04:09Z"), None),
        (dim(accessioned="2019-05-05T01:00:00Z", available=DEPOSIT, issued=DEPOSIT), None),
        (dim(accessioned=DEPOSIT, issued=DEPOSIT[:10], created="1850"), "1850"),
        (dim(accessioned=DEPOSIT, issued=DEPOSIT[:10]), DEPOSIT[:10]),
        (dim(accessioned=DEPOSIT, issued="2020", created="1850"), "1850"),
        (dim(accessioned=DEPOSIT, issued="2020", created="2019"), "2020"),
        (dspace_mods(("dateIssued", DEPOSIT)), None),
        (dspace_mods(("dateIssued", DEPOSIT), ("dateCreated", "1850")), "1850"),
        (dspace_mods(("dateIssued", DEPOSIT[:10]), ("dateIssued", "1999-03-04")), "1999-03-04"),
        (dc(DEPOSIT, "2025-01-01", rest=HANDLE), None),
        (dc(DEPOSIT, "2019-05-05", rest=HANDLE), "2019-05-05"),
        (dc(DEPOSIT, DEPOSIT, "2020-05-05", rest=HANDLE), "2020-05-05"),
        *((dc(text), None) for text in ("1398 AP", "AP 1398", "Persian year 1398", "Samvat, 1950")),
        (dc("1920/05/12 AD"), "1920-05-12"),
        (dc("03/04/1920 AD"), None),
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
        (mods(("dateCreated", "1400-1499"), ("dateCreated", "1000-1099")), "1000/1499"),
        (mods(("dateIssued", "2005"), ("dateIssued", "1850")), None),
        (mods(("dateIssued", "2005"), ('dateIssued keyDate="yes"', "1850")), "1850"),
        (mods(("dateIssued", "1377"), ("dateIssued", "1998")), "1998"),
        (dc("-1920"), None),
        (mods(("dateIssued", "-1920")), None),
        (mods(('dateIssued encoding="iso8601"', "-1920")), "-1920"),
        (mods(('dateIssued encoding="iso8601"', "1290/1873")), "1290/1873"),
        (dc(rest='<dc:date xml:lang="fa">1350</dc:date>'), None),
        (dc("2007-04-02", "2008-01-05", rest=ARXIV), "2007-04-02"),
        (time_span("1290", "1873"), "1290/1873"),
        (time_span("-1920", "-1920"), "-1920"),
    ],
)
def test_the_date_is_that_of_the_work(described, description, date):
    assert described(description).date == date


@pytest.mark.parametrize(
    ("texts", "date"),
    [
        (("2015-03-04", "2015-03-04", "1998"), "1998"),
        (("2008-05-12", "ca. 1920"), "1920~"),
        (("1850", "2005"), None),
        (("2010-05-05", "2015"), None),
        (("2010-05-05", "2012-06-06"), None),
        (("2010-05-05", "2010-06-06"), "2010"),
        (("1861", "1862", "1863"), "1861/1863"),
        (("1861", "1862", "1864"), None),
        (("1905-06", "1905-1906"), "1905/1906"),
        (("1900", "1900-1950"), "1900/1950"),
        (("1440-1460", "1450-1500"), "1440/1500"),
        (("17th century", "1642"), "1642"),
        (("17th century", "1600"), "16XX"),
        (("9th century", "10th century"), "0800/0999"),
        (("9th century", "10th century", "between 890 and 910"), "0890/0910"),
        (("1234", "1819"), "1819"),
        (("1234", "1234 AH"), None),
    ],
)
def test_the_order_of_unlabelled_dates_says_nothing(described, texts, date):
    assert {described(dc(*order)).date for order in permutations(texts)} == {date}
