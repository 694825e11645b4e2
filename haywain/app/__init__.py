"""The ways in and out: the command line, the push service, reports and DataFrames."""
