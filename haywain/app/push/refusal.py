"""An HTTP error response to a push."""

from typing import Any


class Refusal(Exception):
    """Nothing of the push is stored. The response holds the message and the details."""

    def __init__(self, status: int, message: str, **details: Any) -> None:
        super().__init__(message)
        self.status = status
        self.details = details


def unavailable(cause: str) -> Refusal:
    """Only the log gets the cause, since it may quote the config."""
    refusal = Refusal(503, "The service cannot take this push now; send it again later.")
    refusal.add_note(cause)
    return refusal
