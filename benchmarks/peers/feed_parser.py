"""A feed to JSON Lines, with the library that is named: feedparser or fastfeedparser."""

import importlib
import json
import sys

library, url = sys.argv[1:]
with open("peer.jsonl", "w") as file:
    for entry in importlib.import_module(library).parse(url).entries:
        file.write(json.dumps(entry) + "\n")
