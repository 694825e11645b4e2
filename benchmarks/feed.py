"""A long feed to JSON Lines, beside feedparser and fastfeedparser."""

import random
from contextlib import closing
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

from benchmarks.harness import HAYWAIN, first_run, measure, peer, report, scratch, side_by_side
from benchmarks.providers import words
from tests.support.web import Reply, Web


def rss_item(choose, number, when):
    return (
        f"<item><title>{words(choose, 8)}</title><link>https://example.org/news/{number}</link>"
        f'<guid isPermaLink="false">news-{number}</guid><pubDate>{format_datetime(when)}</pubDate>'
        f"<dc:creator>{words(choose, 2)}</dc:creator><category>{words(choose, 1)}</category>"
        f"<description>&lt;p&gt;{words(choose, 40)} &amp;amp; more&lt;/p&gt;</description></item>"
    )


def plain_item(choose, number, when):
    return (
        f"<item><title>{words(choose, 8)}</title><link>https://example.org/news/{number}</link>"
        f"<guid>https://example.org/news/{number}</guid><pubDate>{format_datetime(when)}</pubDate>"
        f"<description>{words(choose, 40)}</description></item>"
    )


def atom_entry(choose, number, when):
    return (
        f'<entry><title>{words(choose, 8)}</title><link href="https://example.org/news/{number}"/>'
        f"<id>tag:example.org,2024:{number}</id><updated>{when.isoformat()}</updated>"
        f'<author><name>{words(choose, 2)}</name></author><category term="{words(choose, 1)}"/>'
        f'<summary type="html">&lt;p&gt;{words(choose, 40)}&lt;/p&gt;</summary></entry>'
    )


RSS = '<rss version="2.0" xmlns:dc="http://purl.org/dc/elements/1.1/"><channel><title>News</title>{}</channel></rss>'
ATOM = '<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title>{}</feed>'


def document(envelope, item, count):
    choose, start = random.Random(1), datetime(2024, 1, 1, tzinfo=UTC)
    items = (item(choose, number, start - timedelta(seconds=number * 9973)) for number in range(count))
    return envelope.format("".join(items)).encode()


def one_feed(work, envelope, item, count=20_000):
    with scratch() as workspace, closing(Web({"/feed": document(envelope, item, count)})) as web:
        url = f"{web.url}/feed"
        workspace.configure({"s": {"type": "rss", "url": url}}, defaults={})
        ours, slow, fast = side_by_side(
            lambda: first_run(workspace, records=count),
            lambda: peer("feed_parser.py", "feedparser", url, cwd=workspace.folder, records=count),
            lambda: peer("feed_parser.py", "fastfeedparser", url, cwd=workspace.folder, records=count),
        )
        report(work, ours, "feedparser", slow)
        report(work, ours, "fastfeedparser", fast)


def unchanged(count):
    body = document(RSS, rss_item, count)

    def with_etag(request):
        is_known = request.headers.get("If-None-Match") == '"1"'
        return Reply(status=304) if is_known else Reply(body, headers={"ETag": '"1"'})

    for work, route in [("sent again", body), ("after a 304", with_etag)]:
        with scratch() as workspace, closing(Web({"/feed": route})) as web:
            workspace.configure({"s": {"type": "rss", "url": f"{web.url}/feed"}}, defaults={})
            first = first_run(workspace, records=count)
            (again,) = side_by_side(lambda: measure(HAYWAIN, "run", cwd=workspace.folder))
            assert workspace.counts() == {"unchanged": count}
            report(
                f"{count:,} unchanged items, {work}: {again.seconds / first.seconds:.0%} of the first", again
            )


if __name__ == "__main__":
    one_feed("RSS, 60,000 items with HTML", RSS, rss_item, 60_000)
    unchanged(60_000)
    one_feed("RSS, 20,000 plain items", RSS, plain_item)
    one_feed("Atom, 20,000 entries", ATOM, atom_entry)
