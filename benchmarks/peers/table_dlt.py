import os
import shutil
import sys
import tempfile
from glob import glob

os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
os.environ["DATA_WRITER__DISABLE_COMPRESSION"] = "true"

import dlt
from dlt.sources.filesystem import filesystem, read_csv

with tempfile.TemporaryDirectory() as folder:
    rows = filesystem(bucket_url=os.getcwd(), file_glob=sys.argv[1]) | read_csv(dtype=str)
    destination = dlt.destinations.filesystem(f"{folder}/out")
    pipeline = dlt.pipeline("peer", f"{folder}/state", destination=destination, dataset_name="data")
    pipeline.run(rows.with_name("rows"), loader_file_format="jsonl")
    with open("peer.jsonl", "wb") as out:
        for name in glob(f"{folder}/out/data/rows/*"):
            with open(name, "rb") as part:
                shutil.copyfileobj(part, out)
