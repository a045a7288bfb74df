"""The errors that reach a user as one message, without a traceback, and exit statuses."""

from enum import IntEnum


class InputError(ValueError):
    """A file or flag is wrong. The message says what, where and how to fix it. Exit status 2."""


class HardwareError(RuntimeError):
    """Hardware is missing or failed a check. The message says what to do. Exit status 1."""


class FallError(HardwareError):
    """The simulated robot fell while it was being handled. Exit status 5."""


class Exit(IntEnum):
    DONE = 0  # done
    FAILED = 1  # a check failed or hardware is missing
    BAD_INPUT = 2  # bad input; nothing has moved
    UNREACHABLE = 3  # the goal cannot be reached
    HELD = 4  # stopped and holding, after a fault or a request
    CRASHED = 5  # the simulated robot fell or hit something
