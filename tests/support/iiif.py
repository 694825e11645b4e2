"""A IIIF provider for tests."""

import orjson
from xxhash import xxh3_64_hexdigest

from tests.support.web import Reply


def manifest(id, label, **more):
    canvas = {"@type": "sc:Canvas", "images": [{"resource": {"@id": "https://example.org/page.jpg"}}]}
    return {"@id": id, "@type": "sc:Manifest", "label": label, "sequences": [{"canvases": [canvas]}], **more}


def collection(manifests=(), collections=(), **more):
    return {
        "@type": "sc:Collection",
        "manifests": [{"@id": id, "@type": "sc:Manifest"} for id in manifests],
        "collections": [{"@id": id, "@type": "sc:Collection"} for id in collections],
        **more,
    }


def with_etag(document):
    body = document if isinstance(document, bytes) else orjson.dumps(document)
    tag = f'"{xxh3_64_hexdigest(body)}"'
    return lambda request: (
        Reply(status=304) if request.headers["If-None-Match"] == tag else Reply(body, headers={"ETag": tag})
    )


class Library:
    """Manifest N is at /m/N, and /top is what the source names."""

    def __init__(self, web, workspace):
        self.web, self.routes, self.workspace = web, web.routes, workspace
        self.configure()

    def configure(self, **keys):
        self.workspace.source(**{"type": "iiif", "url": f"{self.web.url}/top"} | keys)

    def url(self, number):
        return f"{self.web.url}/m/{number}"

    def add(self, numbers):
        for number in numbers:
            self.routes[f"/m/{number}"] = with_etag(manifest(self.url(number), f"M{number}"))
        return [self.url(number) for number in numbers]

    def run(self, *arguments, expect=0):
        self.web.requests.clear()
        return self.workspace.run(*arguments, expect=expect)

    def fetched(self):
        return sorted(request.path for request in self.web.requests if request.path.startswith("/m/"))

    def titles(self):
        return sorted(self.workspace.titles().values())


def titles(numbers):
    return sorted(f"M{number}" for number in numbers)
