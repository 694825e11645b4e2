"""Reading arXiv's own format, which splits its authors' names and gives only the publisher's DOI."""

from haywain.metadata.summary import summarise
from haywain.metadata.text import add, without_markup
from haywain.metadata.values import leaves, text_of
from haywain.record import Record
from haywain.xml import Element

ROOT = "{http://arxiv.org/OAI/arXiv/}arXiv"


def describe(record: Record, root: Element) -> None:
    for value in leaves(root):
        add(record.fields, value.name, value.text)
    summarise(record)
    for author in root.iterfind("{*}authors/{*}author"):
        parts = (text_of(author.find(f"{{*}}{part}")) for part in ("keyname", "forenames", "suffix"))
        add(record.fields, "creator", without_markup(", ".join(filter(None, parts))))
    if number := text_of(root.find("{*}id")):
        record.url = f"https://arxiv.org/abs/{number}"
