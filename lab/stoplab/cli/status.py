"""The exit statuses of `grade`, `check`, `run --case`, `verify` and `doctor`."""

from enum import IntEnum


class ExitStatus(IntEnum):
    ALL_WELL = 0
    FALLS_SHORT = 1
    UNUSABLE = 2
    OUR_ERROR = 3
