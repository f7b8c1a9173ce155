"""How a command ends."""
from enum import IntEnum


class Exit(IntEnum):
    CLEAN = 0
    FINDING = 1
    CANNOT_RUN = 2


class CannotRun(Exception):
    """The job could not be done. The message names the cause and what to do about it."""
