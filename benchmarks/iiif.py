"""IIIF manifests from a slow server, beside a loop that asks for one at a time."""

import random
from contextlib import closing

import orjson

from benchmarks.harness import first_run, peer, report, scratch, side_by_side
from benchmarks.providers import date, words
from tests.support.web import Web


def manifest(choose, url):
    """About 8 kB, with 20 canvases."""
    metadata = {"Author": words(choose, 2), "Date": str(date(choose)), "Subject": words(choose, 3)}
    canvases = [
        {
            "@id": f"{url}/canvas/{page}",
            "@type": "sc:Canvas",
            "label": f"f. {page}",
            "images": [{"on": f"{url}/canvas/{page}", "resource": {"@id": f"{url}/{page}/full.jpg"}}],
        }
        for page in range(20)
    ]
    return {
        "@id": url,
        "@type": "sc:Manifest",
        "label": words(choose, 8),
        "description": f"<p>{words(choose, 60)}</p>",
        "metadata": [{"label": label, "value": value} for label, value in metadata.items()],
        "rendering": {"@id": f"{url}.pdf"},
        "thumbnail": {"@id": f"{url}.jpg"},
        "sequences": [{"canvases": canvases}],
    }


def collection(work, count, latency, connections):
    choose = random.Random(1)
    with scratch() as workspace, closing(Web(latency=latency)) as web:
        paths = [f"/iiif/{number}" for number in range(count)]
        web.routes |= {path: orjson.dumps(manifest(choose, web.url + path)) for path in paths}
        web.routes["/all"] = {"manifests": [{"@id": web.url + path} for path in paths]}
        url = f"{web.url}/all"
        serial = peer("iiif_serial.py", url, cwd=workspace.folder, records=count)
        for number in connections:
            workspace.configure({"s": {"type": "iiif", "url": url, "connections": number}}, defaults={})
            web.most_at_once = 0
            (ours,) = side_by_side(lambda: first_run(workspace, records=count))
            assert web.most_at_once <= number
            report(f"{work}, {number} connections", ours, "a serial loop", serial)


if __name__ == "__main__":
    collection("IIIF, 400 manifests at 100 ms", 400, 0.1, [4, 16])
    collection("IIIF, 4,000 manifests, no latency", 4000, 0, [4])
