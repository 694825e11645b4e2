import sys

import pymarc

with open("peer.jsonl", "w") as out:

    def write(record):
        out.write(record.as_json() + "\n")

    if sys.argv[1].endswith(".xml"):
        pymarc.map_xml(write, sys.argv[1])
    else:
        with open(sys.argv[1], "rb") as file:
            pymarc.map_records(write, file)
