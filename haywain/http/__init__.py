"""One HTTP client for all sources: patient with providers, and wary of what they send."""
