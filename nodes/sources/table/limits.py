"""What a table may hold. docs/tables.md states the same."""

MAX_CELL = 1_000_000  # characters
MAX_LINE = 10_000_000  # characters
MAX_COLUMNS = 5_000  # as many as an export has
MAX_SHEET = 20_000_000  # cells, from the first that is filled to the last; a workbook is read into memory
MAX_UNPACKED = 1_000_000_000  # bytes of a workbook

CELL_TOO_LONG = (
    f"has a cell in row {{:,}} that is longer than the limit of {MAX_CELL:,} characters; shorten it"
)
