"""Removing markup never joins two things into another number or word, in HTML or in XML."""

import pytest

from haywain import xml
from haywain.metadata.text import plain_text, plain_title
from haywain.metadata.values import text_of

ONE, TWO, X = "<mn>1</mn>", "<mn>2</mn>", "<mi>x</mi>"
HALF = f"<mfrac>{ONE}{TWO}</mfrac>"
SUM = f"<mrow>{X}<mo>+</mo>{ONE}</mrow>"
FORMULAS = [
    (HALF, "1/2"),
    (ONE + HALF + X, "1 1/2 x"),
    (f"\n <mfrac>\n {SUM}\n <mrow>{TWO}{X}</mrow></mfrac>", "(x+1)/(2x)"),
    (f"<msqrt>{TWO}</msqrt>{X}", "√2 x"),
    (f"<mroot>{SUM}<mn>3</mn></mroot>", "³√(x+1)"),
    (f"{TWO}<mo>×</mo><msup><mn>10</mn><mn>6</mn></msup>", "2×10⁶"),
    (f"<msup>{SUM}{HALF}</msup>", "(x+1)^(1/2)"),
    (f"<msubsup>{X}{ONE}{TWO}</msubsup>", "x₁²"),
    ("<mmultiscripts><mi>C</mi><mprescripts/><none/><mn>14</mn></mmultiscripts>", "¹⁴C"),
    (f"<mfenced>{ONE}{TWO}</mfenced>", "(1,2)"),
    (f"<mtable><mtr><mtd>{ONE}</mtd><mtd>{TWO}</mtd></mtr><mtr><mtd>{X}</mtd></mtr></mtable>", "1, 2; x"),
    (f"<mi>sin</mi><mo>&#x2061;</mo>{X}<mo>&lt;</mo>{ONE}", "sin x<1"),
    (f"<semantics>{TWO}<annotation>2</annotation></semantics>", "2"),
]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("10<sup>4.5</sup> at 10<sup>–6</sup> M", "10^(4.5) at 10⁻⁶ M"),
        ('10<sup><i>5</i></sup> in 1999<sup class="a"><a href="#f">1</a></sup>', "10⁵ in 1999¹"),
        ("2<sup>n</sup>, e<sup>x<sup>2</sup>+1</sup>", "2^n, e^(x²+1)"),
        ("log<sub>10</sub>5, T<sub>c</sub>, PM<sub>2.5</sub>", "log₁₀5, T_c, PM_(2.5)"),
        ("19<sup>th</sup>, XIX<sup>e</sup>, n<sup>o</sup> 5, Hay<sup>®</sup>", "19th, XIXe, nº 5, Hay®"),
        ('10<span style="vertical-align: super">3</span>', "10³"),
        *((f"a <math>{formula}</math> b", f"a {text} b") for formula, text in FORMULAS),
        ('<m:math xmlns:m="urn:m"><m:msqrt><m:mn>2</m:mn></m:msqrt></m:math>', "√2"),
    ],
)
def test_html_and_xml_give_the_same_text(markup, text):
    assert plain_text(markup) == plain_title(markup) == text_of(xml.parse(f"<a>{markup}</a>")) == text


def test_raised_text_in_tei_and_ead():
    markup = '<a>10<hi rend="superscript">3</hi> H<emph render="sub">2</emph>O</a>'
    assert text_of(xml.parse(markup)) == "10³ H₂O"


def test_a_superscript_without_its_end_stays_apart():
    assert plain_text("10<sup>5 cells") == "10^5 cells"


def test_a_formula_that_is_not_mathml_keeps_its_signs():
    assert plain_text("If <math>a<b</math>") == "If a<b"


def test_a_title_that_is_only_a_formula(described):
    title = f'<dc:title><math xmlns="http://www.w3.org/1998/Math/MathML">{HALF}</math></dc:title>'
    assert described(f"<oai_dc:dc>{title}</oai_dc:dc>").title == "1/2"
