"""The examples' providers do not exist, so `make browse` shows these local pictures instead."""

from hashlib import sha256
from pathlib import Path

from haywain import Record, transform
from haywain.record import File


@transform("manuscripts", "news")
def add_picture(record: Record) -> Record:
    if record.url and record.fields.get("thumbnail"):
        name = f"{record.url.rpartition('/')[2]}.svg"
        file = File(name, f"examples/pictures/{name}", "image/svg+xml", role="thumbnail")
        content = (Path(__file__).parent / "pictures" / name).read_bytes()
        file.checksum = f"sha256:{sha256(content).hexdigest()}"  # by which `haywain browse` knows the file
        record.files.append(file)
    return record
