"""Tables: CSV, TSV and workbooks, with a record in each row."""
