"""A paged JSON service beside dlt, Catmandu and a serial loop; and memory. RECORDS sets another size."""

import gzip
import os
import random
import shutil
from contextlib import closing, contextmanager
from xml.sax.saxutils import escape

import orjson

from benchmarks.harness import (
    HAYWAIN,
    PEER_SCRIPTS,
    count_lines,
    first_run,
    measure,
    peer,
    report,
    scratch,
    side_by_side,
)
from benchmarks.providers import date, words
from tests.support.web import Web

COUNT = int(os.environ.get("RECORDS", 100_000))
PAGE = 100


def records(count):
    """About 550 bytes each, with ids in no order."""
    choose = random.Random(1)
    for number in range(count):
        yield {
            "id": f"{choose.getrandbits(16):05}.{number}",
            "title": words(choose, 8),
            "creator": words(choose, 2),
            "date": str(date(choose)),
            "subject": words(choose, 3).split(),
            "description": words(choose, 30),
            "type": "Text",
            "rights": "Public domain",
            "url": f"https://example.org/item/{number}",
        }


@contextmanager
def service(count, latency=0.0):
    """Gives a workspace that harvests it, its URL, and its records, which may be changed."""
    held = [orjson.dumps(record) for record in records(count)]

    def page(request):
        start = (int(request.query["page"]) - 1) * PAGE
        return b'{"total": %d, "results": [%b]}' % (len(held), b",".join(held[start : start + PAGE]))

    with scratch() as workspace, closing(Web({"*": page}, latency=latency)) as web:
        keys = {"type": "json", "url": web.url + "/?page={page}", "records": "results", "total": "total"}
        yield workspace.configure({"s": keys}, defaults={}), f"{web.url}/", held


def catmandu(url, cwd, count):
    result = measure(shutil.which("perl"), PEER_SCRIPTS / "service_catmandu.pl", url, cwd=cwd)
    assert count_lines(cwd / "peer.jsonl") == count
    return result


def beside_peers(count):
    with service(count) as (workspace, url, _):
        ours, *theirs = side_by_side(
            lambda: first_run(workspace, records=count),
            lambda: peer("service_dlt.py", url, cwd=workspace.folder, records=count),
            lambda: catmandu(url, workspace.folder, count),
        )
        for name, measured in zip(["dlt", "Catmandu"], theirs, strict=True):
            report(f"A paged JSON service, {count:,} records", ours, name, measured)


def slow_pages(count):
    with service(count, latency=0.1) as (workspace, url, _):
        ours, theirs = side_by_side(
            lambda: first_run(workspace, records=count),
            lambda: peer("service_serial.py", url, cwd=workspace.folder, records=count),
        )
        report(f"{count // PAGE:,} numbered pages at 100 ms", ours, "a serial loop", theirs)


def memory_of_pages(count):
    with service(count) as (workspace, _, held):
        report(f"A paged JSON service, {count:,} records", first_run(workspace, records=count))
        del held[count // 2]
        report("The same, with one deletion to confirm", measure(HAYWAIN, "run", cwd=workspace.folder))
        assert workspace.counts() == {"unchanged": count - 1, "deleted": 1}


def as_xml(record):
    pairs = (
        (name, one) for name, value in record.items() for one in (value if name == "subject" else [value])
    )
    return f"<item>{''.join(f'<{name}>{escape(text)}</{name}>' for name, text in pairs)}</item>".encode()


def memory_of_files(count):
    for name, selector, start, render, between, end in [
        ("a.jsonl.gz", None, b"", orjson.dumps, b"\n", b""),
        ("a.json.gz", "results", b'{"results": [', orjson.dumps, b",", b"]}"),
        ("a.xml.gz", "/list/item", b"<list>", as_xml, b"\n", b"</list>"),
    ]:
        with scratch() as workspace:
            with gzip.open(workspace.folder / name, "wb", compresslevel=1) as file:
                for number, record in enumerate(records(count)):
                    file.write((between if number else start) + render(record))
                file.write(end)
            keys = {"type": "xml" if "xml" in name else "json", "path": name, "records": selector}
            workspace.configure({"s": keys}, defaults={})
            report(f"{name[1:]}, {count:,} records", first_run(workspace, records=count))


if __name__ == "__main__":
    beside_peers(COUNT)
    slow_pages(COUNT * 2 // 5)
    memory_of_pages(10 * COUNT)
    memory_of_files(10 * COUNT)
