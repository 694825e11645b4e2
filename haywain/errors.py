"""What can go wrong, by how much of the work it stops. Every message says what to do."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class HaywainError(Exception):
    """A fault with a message for the user, shown without a traceback."""


class ConfigError(HaywainError):
    """Wrong usage or configuration: exit code 2."""


class Faults(list[str]):
    """Gathers mistakes in the config, so that all are named at once. Each is one line."""

    @contextmanager
    def collect(self) -> Iterator[None]:
        try:
            yield
        except ConfigError as error:
            self.extend(str(error).splitlines())

    def raise_any(self) -> None:
        if self:
            raise ConfigError("\n".join(self))


class Incomplete(HaywainError):
    """The source cannot be read to its end this time. What was read is kept."""


class Unreadable(HaywainError):
    """A document is not what it should be. The message completes "<document> ..."."""


class Refused(Unreadable):
    """A document is past a limit, so asking for it again would not help."""


class RecordError(HaywainError):
    """One record fails, and the run goes on."""

    def __init__(self, reason: str, detail: str | None = None) -> None:
        """`reason` is a code in capitals, and `detail` a sentence. A sentence alone will do."""
        super().__init__(reason if detail is None else detail)
        self.reason = "FAILED" if detail is None else reason


class Excluded(RecordError):
    """One record is left out on purpose."""


class Cancelled(Exception):
    """The run was stopped, by Ctrl-C or by a fault in another node."""


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest valid spelling, or else the choices."""
    spellings = {choice.lower(): choice for choice in choices}
    if nearest := get_close_matches(wrong.lower(), spellings, n=1):
        return f"Did you mean '{spellings[nearest[0]]}'?"
    return f"Choose from: {', '.join(sorted(spellings.values())) or '(there are none)'}."
