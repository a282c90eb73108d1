"""Every failure that users see: what went wrong, and what to do next."""

import errno
from typing import Any


class HsdisctlError(Exception):
    """The work failed. `details` are lines of evidence, such as the end of a log."""

    exit_status = 1

    def __init__(self, message: str, next_step: str, details: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.next_step = next_step
        self.details = details

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process pickles its error, and subclasses have arguments of their own."""
        return Exception.__new__, (type(self), self.message), self.__dict__


class InputError(HsdisctlError):
    """An argument or a file is not what the command needs."""

    exit_status = 2


def from_os_error(error: OSError) -> HsdisctlError:
    place = f": {error.filename}" if error.filename else ""
    message = f"{error.strerror or error}{place}"
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        next_step = "Free some space (`hsdisctl cache` shows what it holds) and run this again."
    elif error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        next_step = "Check its permissions. HSDISCTL_HOME moves hsdisctl's own folders elsewhere."
    else:
        next_step = "Check that path and run this again."
    return HsdisctlError(message, next_step)
