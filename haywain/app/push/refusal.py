"""An answer that is no success."""

from typing import Any


class Refusal(Exception):
    """Nothing of the push is stored. The sender is told the message and the facts."""

    def __init__(self, status: int, message: str, **facts: Any) -> None:
        super().__init__(message)
        self.status = status
        self.facts = facts
