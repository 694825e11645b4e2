"""Feeds that release 0.1.0 read in a wrong encoding. It preferred the declaration to the header."""

from contextlib import closing

import pytest

from tests.support.feeds import HOME, Site, item, rss
from tests.support.web import Reply, Web
from tests.support.workspace import Workspace

WORDS = ["Книга", "Россия", "Ávila", "Ívila"]  # Windows-1252 lacks a byte of each but the first


@pytest.mark.parametrize(
    ("words", "actual", "declared", "header", "key"),
    [
        (WORDS, "utf-8", "ISO-8859-1", "utf-8", None),
        (WORDS, "utf-8", None, "ISO-8859-1", None),
        (WORDS, "utf-8", None, "windows-1251", None),
        (WORDS, "utf-8", "ISO-8859-1", None, "utf-8"),
        (WORDS[:2], "cp1251", "utf-8", "windows-1251", None),
        (WORDS[:2], "cp1251", None, None, "windows-1251"),
        (WORDS[:2], "cp1251", None, "ISO-8859-1", "windows-1251"),
    ],
)
def test_garbled_items_get_no_twins(old_release, tmp_path, words, actual, declared, header, key):
    def feed(words):
        items = [item(n, title=one, guid=HOME + one, link=HOME + one) for n, one in enumerate(words)]
        text = (f'<?xml version="1.0" encoding="{declared}"?>' if declared else "") + rss(items)
        type = f"text/xml; charset={header}" if header else "text/xml"
        return Reply(text.encode(actual), headers={"Content-Type": type})

    workspace = Workspace(tmp_path)
    with closing(Web()) as web:
        assert not {*Site(web, old_release.open(workspace)).harvest(feed([*words, "Дом"]))} & {*words}
        ids, site = workspace.records().keys(), Site(web, workspace)
        site.configure(**{"encoding": key} if key else {})
        for arguments in [], ["--full"]:
            titles = site.harvest(feed(words), *arguments)
            assert workspace.records().keys() == ids
            assert {*words} < {*titles}
        assert "Дом" in titles, "it has left the feed"
