"""Loopback servers and a workspace, for tests and benchmarks."""
