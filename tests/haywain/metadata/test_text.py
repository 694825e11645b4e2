import html

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from haywain.metadata.text import add, field_name, plain_text, plain_title


@pytest.mark.parametrize(
    ("label", "language", "name"),
    [
        (" Date \xa0Statement ", None, "date_statement"),
        ("Author(s)", "en_GB", "author(s)@en-gb"),
        ("Title", "none", "title"),
        ("De\u0301tenu par", "fr", "détenu_par@fr"),
        ("İsim", None, "isim"),
        ("تاريخ النسخ", "ar", "تاريخ_النسخ@ar"),
        ("शीर्षक", "", "शीर्षक"),
        ("", None, "unlabelled"),
    ],
)
def test_field_names(label, language, name):
    assert field_name(label, language) == name


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("one<br/>two<BR>three", "one\ntwo\nthree"),
        ("<p>one\n  line</p><p><b>t</b>wo</p>", "one line\ntwo"),
        ("<table><tr><td>a</td><td>b</td></tr></table>", "a b"),
        ("a<script>if (1<2) x('</p>')</script><style>p {}</style><!-- c -->b", "ab"),
        ('<a title="a > b" href=\'x\'>link</a><img alt = "x"><o:p></o:p>', "link"),
        ("<iframe allowfullscreen src=x></iframe><video controls>film</video>", "film"),
        ("Caf&eacute;&nbsp;&#233;&#xE9; &lt;b&gt; &amp;amp;", "Café éé <b> &amp;"),
        ("  first  line \r\n\r\n second ", "first line\nsecond"),
        ("<p> </p>", ""),
    ],
)
def test_html_becomes_text(markup, text):
    assert plain_text(markup) == text


@pytest.mark.parametrize(
    "text",
    ["a < b", "AT&T", "a<b and c>d", "<untitled>", "<ann@example.org>", "x?a=1&copy=2", "&notes;", "<1900>"],
)
def test_text_that_looks_like_markup_survives(text):
    assert plain_text(text) == text
    assert plain_text(f"<p>{text}</p>") == text


@pytest.mark.parametrize(
    "text",
    ["The <style> element", "Why <script> is slow", "A guide to <head> and <b>, briefly", "On <br> tags"],
)
def test_a_tag_that_is_mentioned_stays(text):
    assert plain_text(text) == plain_title(text) == text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("Between <script> and </script>", "Between <script> and </script>"),
        ('<input type="date"> in forms', '<input type="date"> in forms'),
        ("<i>Homo</i> <b>sapiens<style>b {}</style>", "Homo <b>sapiens"),
        ("<I> promessi <i>sposi</i>", "<I> promessi sposi"),
        ('<img src="new.gif"> One <br> two<br/>three', "One\ntwo\nthree"),
    ],
)
def test_titles(markup, text):
    assert plain_title(markup) == text


def test_a_description_loses_open_paragraphs_and_a_script_that_is_cut_off():
    assert plain_text("One <p> two <script>if (a) {") == "One\ntwo"


@settings(derandomize=True, database=None)
@given(st.lists(st.text("ab<>&;\"'/=é!-", min_size=1), min_size=1).map(" ".join))
def test_escaped_text_comes_back(text):
    assert plain_text(f"<div>{html.escape(text)}</div>") == text


def test_add_keeps_every_value_but_blank_ones():
    fields = {}
    for value in (" a ", "", None, "\n", "a"):
        add(fields, "subject", value)
    add(fields, "title", " ")
    assert fields == {"subject": ["a", "a"]}
