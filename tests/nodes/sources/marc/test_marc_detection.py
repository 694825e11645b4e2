"""`haywain add`, given MARC records."""

import gzip

import pytest
import yaml

from tests.support.marc import SLIM, binary, marc

TITLE = "245 10 $a Comets"
FILES = {
    "binary": (binary("001 b1", TITLE), {}),
    "gzip": (gzip.compress(binary("001 b1", TITLE)), {}),
    "xml": (f"<?xml version='1.0'?><collection {SLIM}>{marc('001 b1', TITLE)}</collection>", {}),
    "no 001": (binary(TITLE, "999 ## $c b1"), {"id": "999c"}),
}


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize("key", ["url", "path"])
def test_marc_is_known_by_its_content(workspace, serve, file, key):
    content, keys = FILES[file]
    where = f"{serve({'/get': content}).url}/get" if key == "url" else workspace.write("get", content)
    result = workspace.haywain("add", where, "--name", "s")
    assert "b1: Comets" in result.text
    entry = yaml.safe_load(workspace.config.read_text())["sources"]["s"]
    assert entry == {"type": "marc", key: where if key == "url" else "get", **keys}
    workspace.run()
    assert workspace.titles() == {"b1": "Comets"}
