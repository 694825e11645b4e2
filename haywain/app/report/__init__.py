"""Self-contained HTML: a report for each source, and an index of them all."""

from haywain.app.report.index import write_index
from haywain.app.report.source import write_report

__all__ = ["write_index", "write_report"]
