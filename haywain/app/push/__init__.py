"""The push service: records that senders bring over HTTP, taken through each source's own graph."""
