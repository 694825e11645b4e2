"""The writes that Haywain makes, one after another: a transaction, an archival group and its binaries."""

import hashlib
import json
import os
import pickle
import sys
from pathlib import Path

import requests

GROUP = '<http://fedora.info/definitions/v4/repository#ArchivalGroup>; rel="type"'
BINARY = '<http://www.w3.org/ns/ldp#NonRDFSource>; rel="type"'

base, http = sys.argv[1], requests.Session()
http.auth = "fedoraAdmin", os.environ["FEDORA_PASSWORD"]
http.hooks["response"].append(lambda response, **_: response.raise_for_status())
for pid, (label, streams) in pickle.loads(Path("objects.pickle").read_bytes()).items():
    transaction = http.post(base.rpartition("/")[0] + "/fcr:tx").headers["Location"]
    turtle = f"""<> <http://purl.org/dc/terms/title> {json.dumps(label)};
                    <info:fedora/fedora-system:def/model#state> "Active" ."""
    http.put(
        f"{base}/{pid}",
        turtle,
        headers={"Atomic-ID": transaction, "Link": GROUP, "Content-Type": "text/turtle"},
    )
    for name, content in streams.items():
        headers = {"Atomic-ID": transaction, "Link": BINARY, "Content-Type": "application/octet-stream"}
        headers["Digest"] = f"sha-512={hashlib.sha512(content).hexdigest()}"
        http.put(f"{base}/{pid}/{name}", content, headers=headers)
    http.put(transaction)
