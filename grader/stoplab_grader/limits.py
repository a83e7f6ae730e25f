"""Every limit on a submission and on a run. The docs state each of them."""

from dataclasses import dataclass

KIB = 1024
MIB = 1024 * KIB

MAX_FILES = 100
MAX_FILE_BYTES = 512 * KIB
MAX_SUBMISSION_BYTES = 2 * MIB
MAX_NOTEBOOK_BYTES = 32 * MIB
"""A notebook may be this large with its outputs, which are not sent."""
MAX_SEARCHED = 5000
MAX_TIMEOUTS = 3
"""After this many runs of one attempt have had to be stopped, the other checks are skipped."""
SECOND_CHANCE_SECONDS = 0.5
"""After its first run has timed out, a program has this long to show that it can end at all."""


@dataclass(frozen=True)
class Limits:
    """What one run of a program may use."""

    seconds: float = 4
    total_seconds: float = 90
    """This caps the time of all of an attempt's runs together."""
    memory_bytes: int = 256 * MIB
    processes: int = 64
    output_bytes: int = 256 * KIB
    disk_bytes: int = 16 * MIB
    calls: int = 50
    tool_uses: int = 100
    request_bytes: int = 8 * MIB
    """This caps the size of all of a run's requests together."""
    files_left: int = 3 * MAX_FILES
    bytes_left: int = 2 * MAX_SUBMISSION_BYTES
    """These two cap the folder after a case's command, since the trace holds its files."""
