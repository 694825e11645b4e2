import csv
import io

import pytest

from tests.support.browse import Site


@pytest.fixture
def browse(workspace):
    started = []

    def start():
        started.append(Site(workspace, f"browse-{len(started)}"))
        return started[-1]

    yield start
    for site in started:
        site.stop()


@pytest.fixture
def table(workspace):
    """Writes rows, or titles alone, as a CSV file, and gives the keys of a source that reads it."""

    def write(rows, name="s", **keys):
        rows = [{"title": row} if isinstance(row, str) else row for row in rows]
        rows = [{"id": row["title"]} | row for row in rows]
        writer = csv.DictWriter(text := io.StringIO(), {column: 1 for row in rows for column in row})
        writer.writeheader()
        writer.writerows(rows)
        workspace.write(f"{name}.csv", text.getvalue())
        return {"type": "table", "path": f"{name}.csv", **keys}

    return write
