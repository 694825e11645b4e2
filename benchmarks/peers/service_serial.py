import json
import sys
from itertools import count

import requests

with requests.Session() as session, open("peer.jsonl", "w") as out:
    for page in count(1):
        results = session.get(sys.argv[1], params={"page": page}).json()["results"]
        if not results:
            break
        out.writelines(json.dumps(record) + "\n" for record in results)
