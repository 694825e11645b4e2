"""One-record pushes into a small source and into one of 100,000 records, with the exports kept up."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from benchmarks.harness import count_lines, scratch
from tests.support.push import LOCAL, Service, eventually, page, record

SECONDS = 10


def send(service, name):
    """The latency of each push, in ms."""
    latencies, end = [], time.perf_counter() + SECONDS
    with closing(service.connect()) as connection:
        while (start := time.perf_counter()) < end:
            answer = service.push("/s", page(record(f"{len(latencies)}-{name}")), over=connection)
            latencies.append(1000 * (time.perf_counter() - start))
            assert answer.json["counts"]["new"] == 1
    return latencies


def measure(service, held, clients):
    """Gives the number of records that the source then holds."""
    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        each = list(pool.map(lambda client: send(service, f"{client}/{clients}"), range(clients)))
    end, latencies = time.perf_counter(), [latency for some in each for latency in some]
    exported = service.workspace.output / "s" / "records.jsonl"
    eventually(lambda: count_lines(exported) == held + len(latencies))
    lag, cuts = time.perf_counter() - end, statistics.quantiles(latencies, n=100)
    rate = len(latencies) / (end - start)
    print(
        f"| Pushes into {held:,} records, {clients} at a time | {rate:.0f} a second, p50 {cuts[49]:.1f} ms, "
        f"p99 {cuts[98]:.1f} ms, exported {lag:.1f} s after the last | | |",
        flush=True,
    )
    return held + len(latencies)


def main():
    for size in 1_000, 100_000:
        with scratch() as workspace:
            title = "Letters on the natural history of a parish, with notes on its antiquities. " * 8
            for first in range(0, size, 1000):
                records = (record(number, title) for number in range(first, first + 1000))
                workspace.write(f"saved/{first}.xml", page(*records))
            workspace.source(type="oai", path="saved", push=LOCAL).run()
            service = Service(workspace)
            try:
                held = measure(service, measure(service, size, clients=8), clients=1)
            finally:
                assert service.stop() == 0
            assert len(workspace.records()) == held


if __name__ == "__main__":
    main()
