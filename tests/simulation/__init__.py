"""A seeded, stateful property test of `haywain run` against model providers.

A seed gives a provider's habits and a history: changes between runs and between any two requests, waits,
outages, kills, and runs with `--full`, `--limit` or `--offline`. The models follow the protocols and what
real providers do, and know nothing of how Haywain harvests.

After every run:

- safe: no record that was exported before, and was live throughout the run, has been removed.
- exact: a run during which nothing changed, and which exits 0, exports the provider's ids and titles.
  An item that left a feed without a tombstone stays.
- guarded: deletions are held if, and only if, more than ten records and more than a fifth have gone.
- offline: `--offline` makes no request, and does not overturn an incomplete verdict.

Then the provider behaves, and one of the next two runs must exit 0. A run that holds deletions is followed
by one more, with `--accept-deletions`.

What no harvester could see, and the models therefore avoid:

- A record that moves twice during one run. It can dodge any number of identical readings of the lists.
- A paged service whose list becomes empty. That looks like an outage, and needs `--accept-deletions`.
- An OAI-PMH edit that leaves a datestamp from over a day ago as it was. Only `--full` finds it.

What only reading everything on every run could see, and is therefore excused for a week, or until `--full`:

- OAI-PMH with persistent deletions and sizes: changes that are neither dated within a day of showing nor
  alter a list's total. These are a late edit or tombstone, and a silent loss with a back-dated arrival.
- Feeds: a change on an older page, behind a page on which nothing changed.

`make simulate` plays many histories, and `python -m tests.simulation --help` says how to replay one.
A replay has the same habits and events, but delayed kills and requests made side by side depend
on timing.
To add a source type, subclass `Provider` and list it in `history.PROVIDERS`.
"""
