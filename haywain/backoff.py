"""How long to wait before trying again."""


def backoff(attempt: int, first: float = 1, longest: float = 60) -> float:
    """Seconds to wait after the failed attempt of this number, counted from 0. Each wait doubles the last."""
    return min(first * 2.0 ** min(attempt, 64), longest)  # the exponent is capped, or it would overflow
