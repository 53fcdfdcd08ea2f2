"""Errors whose text is meant for the user."""


class HealthkitError(Exception):
    """Bad usage, bad input or no cluster. Its text says what is wrong."""


class InputError(HealthkitError):
    """A file that cannot be used, with the place and the cause."""

    def __init__(self, cause: str, file: str = "", line: int | None = None) -> None:
        super().__init__(cause, file, line)
        self.cause = cause
        self.file = file
        self.line = line

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {self.cause}" if place else self.cause


class UnreadableError(HealthkitError):
    """A view cannot tell whether something exists: access is denied, the read failed, or a snapshot leaves it out."""


class PluginError(HealthkitError):
    """A function of an installed plugin raised an error, ran out of time or returned the wrong thing."""


class CheckWarning(UserWarning):
    """Something about the checks deserves attention, but the others still work."""
