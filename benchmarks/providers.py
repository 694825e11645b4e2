"""OAI-PMH providers with seeded, varied records, quick enough not to be what is measured."""

import random
from contextlib import closing, contextmanager
from datetime import datetime, timedelta

from tests.support.oai import DC, Held, Provider, id_of
from tests.support.web import Web

TEXT = """harbour survey letter map coast river bridge mill parish école Straße chart ledger garden market
road island bishop school trade wool song print railway north early report minutes plan estate مخطوطة 地図"""
WORDS = TEXT.split()


def words(choose, count):
    return " ".join(choose.choices(WORDS, k=count))


def date(choose):
    year = choose.randint(1500, 2020)
    day = f"{year}-{choose.randint(1, 12):02}-{choose.randint(1, 28):02}"
    return choose.choices([year, day, f"{day}T10:00:00Z", f"c. {year}"], [40, 40, 15, 5])[0]


def dublin_core(choose, number):
    """About 1.4 kB with its header."""
    values = [
        ("title", words(choose, 8)),
        *[("creator", words(choose, 2).title()) for _ in range(2)],
        *[("subject", words(choose, 2)) for _ in range(3)],
        ("description", words(choose, 64) + " &amp; more"),
        ("publisher", "Example University"),
        ("date", date(choose)),
        ("type", "Text"),
        ("format", "application/pdf"),
        ("identifier", f"https://example.org/item/{number}"),
        ("language", "en"),
        ("rights", "Public domain"),
    ]
    return DC.format("".join(f"<dc:{name}>{value}</dc:{name}>" for name, value in values))


def mods(choose, number):
    names = "".join(
        f'<name type="personal"><namePart>{words(choose, 2)}</namePart>'
        '<role><roleTerm type="text">author</roleTerm></role></name>'
        for _ in range(2)
    )
    subjects = "".join(f"<subject><topic>{words(choose, 2)}</topic></subject>" for _ in range(3))
    return (
        f'<mods xmlns="http://www.loc.gov/mods/v3"><titleInfo><title>{words(choose, 8)}</title></titleInfo>'
        f"{names}<originInfo><dateIssued>{date(choose)}</dateIssued></originInfo>"
        f"<abstract>{words(choose, 64)}</abstract>{subjects}"
        f"<location><url>https://example.org/item/{number}</url></location></mods>"
    )


def marc(choose, number):
    fields = [("100", "a", words(choose, 2)), ("245", "a", words(choose, 8)), ("264", "c", date(choose))]
    fields += [("520", "a", words(choose, 64)), *[("650", "a", words(choose, 2)) for _ in range(3)]]
    fields += [("856", "u", f"https://example.org/item/{number}")]
    data = "".join(
        f'<datafield tag="{tag}" ind1=" " ind2="1"><subfield code="{code}">{value}</subfield></datafield>'
        for tag, code, value in fields
    )
    leader = "<leader>00000nam a2200000 i 4500</leader>"
    return f'<record xmlns="http://www.loc.gov/MARC21/slim">{leader}{data}</record>'


class _Rendered(Held):
    def record(self, length=20):
        return self.metadata


def filled(numbers, *, metadata=dublin_core, seed=1, **options):
    """A provider in which three bulk loads hold 70% of the datestamps, and the rest spread over 15 years."""
    choose, provider = random.Random(seed), Provider(**{"page": 100, "deletions": "persistent"} | options)
    provider.token = "plain"

    def some_day():
        return datetime(2005, 1, 1) + timedelta(days=choose.uniform(0, 5400))

    loads = [some_day() for _ in range(3)]
    for number in numbers:
        load = choose.choices([*loads, None], [40, 20, 10, 30])[0]
        when = load + timedelta(hours=choose.uniform(0, 6)) if load else some_day()
        held = Held(id_of(number), f"{when:%Y-%m-%dT%H:%M:%SZ}", metadata(choose, number))
        provider.held[held.id] = _Rendered(held.id, held.stamp, held.record())
    provider._matching({}, obeyed=True)  # sorted before the clock starts
    return provider


@contextmanager
def serving(count, *, latency=0.0, address="127.0.0.1", **options):
    """Gives the URL."""
    with closing(Web({"*": filled(range(count), **options)}, address, latency)) as web:
        yield f"{web.url}/oai"
