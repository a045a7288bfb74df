"""The errors that reach a user as one message, without a traceback."""


class InputError(ValueError):
    """A file or flag is wrong. The message says what, where and how to fix it. Exit status 2."""


class HardwareError(RuntimeError):
    """Hardware is missing or failed a check. The message says what to do. Exit status 1."""
