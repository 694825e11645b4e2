"""Feeds for tests."""

from xml.sax.saxutils import escape

HOME = "https://example.org/"
_NAMESPACES = (
    'xmlns:atom="http://www.w3.org/2005/Atom" xmlns:dc="http://purl.org/dc/elements/1.1/" '
    'xmlns:m="http://search.yahoo.com/mrss/" xmlns:content="http://purl.org/rss/1.0/modules/content/" '
    'xmlns:prism="http://prismstandard.org/namespaces/basic/2.0/"'
)


def item(number, **elements):
    """An element that is given as None is left out."""
    usual = {
        "title": f"T{number}",
        "link": f"{HOME}{number}",
        "guid": f"g{number}",
        "pubDate": f"Mon, 01 Jan 2024 10:{number // 60 % 60:02}:{number % 60:02} GMT",
        "description": f"About {number}",
    }
    inner = (f"<{name}>{escape(text)}</{name}>" for name, text in (usual | elements).items() if text)
    return f"<item>{''.join(inner)}</item>"


def rss(items, head="", next=None):
    head += f'<atom:link rel="next" href="{escape(next)}"/>' if next else ""
    return (
        f'<rss version="2.0" {_NAMESPACES}><channel><link>{HOME}</link>{head}{"".join(items)}</channel></rss>'
    )


def atom(entries, attributes=""):
    return f'<feed xmlns="http://www.w3.org/2005/Atom" {attributes}>{entries}</feed>'


def titles(numbers):
    return sorted(f"T{number}" for number in numbers)


class Site:
    """Its feed is at /feed, which the source names."""

    def __init__(self, web, workspace):
        self.web, self.workspace = web, workspace
        self.configure()

    def configure(self, **keys):
        self.workspace.source(**{"type": "rss", "url": f"{self.web.url}/feed"} | keys)

    def harvest(self, feed=None, *arguments, expect=0):
        """Returns the titles of all the records, in order."""
        if feed is not None:
            self.web.routes["/feed"] = feed
        self.web.requests.clear()
        self.workspace.run(*arguments, expect=expect)
        return sorted(title or "" for title in self.workspace.titles().values())

    def record(self, feed):
        self.harvest(feed)
        (record,) = self.workspace.records().values()
        return record
