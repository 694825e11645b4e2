"""A source's own corrections. After an edit here, `haywain run --offline` maps its records again."""

from haywain import Record, transform
from haywain.verbs import split


@transform("manuscripts")
def split_subjects(record: Record) -> Record:
    """This library packs several subjects into one value, separated by semicolons."""
    record.fields["subject"] = split(record.fields.get("subject", []), on=";")
    return record
