"""The HTTP client of all sources: retries, limits for each host, and checks on untrusted responses."""
