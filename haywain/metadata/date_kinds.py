"""Telling the date of a work from the other dates in its description."""

import re

# Searches a date's label, type or own words for an event that is not the making or issuing of the work.
names_other_event = re.compile(
    r"digiti[sz]|digitalis|num[ée]ris|\bscan|captur|deposit|accession|ingest|upload|embargo|availab"
    r"|modif|updat|harvest|acqui|\bbirth|\bborn\b|\bdeath|\bdied\b|\blife\b",
    re.IGNORECASE,
).search
