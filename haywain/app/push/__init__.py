"""The push service: receives records over HTTP, and runs them through their source's graph."""
