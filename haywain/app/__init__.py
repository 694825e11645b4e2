"""The user interfaces: the command line, the push service, reports and DataFrames."""
