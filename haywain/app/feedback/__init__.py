"""`haywain feedback`: a page for each provider, which can be sent to them as it is."""
