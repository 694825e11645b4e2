import os
import shutil
import sys
import tempfile
from glob import glob

os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
os.environ["DATA_WRITER__DISABLE_COMPRESSION"] = "true"

import dlt
from dlt.sources.rest_api import rest_api_source

paginator = {"type": "page_number", "base_page": 1, "total_path": None}
endpoint = {"path": "", "data_selector": "results", "paginator": paginator}
# One line for each record, as the others write. By default its arrays would become further tables.
resource = {"name": "records", "endpoint": endpoint, "max_table_nesting": 0}
source = rest_api_source({"client": {"base_url": sys.argv[1]}, "resources": [resource]})

with tempfile.TemporaryDirectory() as folder:
    destination = dlt.destinations.filesystem(f"{folder}/out")
    pipeline = dlt.pipeline("peer", f"{folder}/state", destination=destination, dataset_name="data")
    pipeline.run(source, loader_file_format="jsonl")
    with open("peer.jsonl", "wb") as out:
        for name in glob(f"{folder}/out/data/records/*"):
            with open(name, "rb") as part:
                shutil.copyfileobj(part, out)
