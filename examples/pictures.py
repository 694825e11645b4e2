"""The examples' providers do not exist, so `make browse` shows these local pictures instead."""

from haywain import Record, transform
from haywain.record import File


@transform("manuscripts", "news")
def add_picture(record: Record) -> Record:
    if record.url and record.fields.get("thumbnail"):
        name = f"{record.url.rpartition('/')[2]}.svg"
        record.files.append(File(name, f"examples/pictures/{name}", "image/svg+xml", role="thumbnail"))
    return record
