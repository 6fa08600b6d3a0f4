"""Remembers which of a host's reports have been dealt with, so that one which comes again is skipped."""

import contextlib
import json
import os
from typing import Any

from agentwire_tui.features.hosts.hub.lead_lock import LeadLock

_MOST_SPANS = 16
_FILE_BYTES = 2048
LONGEST_RUN = 32


class ReportPlace:
    """Spans of numbers, each of one run of the host's engine. A new run's numbers are always new."""

    def __init__(self, stored: Any = ()) -> None:
        self._spans: dict[tuple[str, int], int] = {}  # a run and the first number: the last
        with contextlib.suppress(TypeError, ValueError):  # a file may be damaged
            for run, first, last in stored or ():
                self.extend(str(run), int(first), int(last))

    def __contains__(self, report: tuple[str, int]) -> bool:
        run, number = report
        return any(of == run and first <= number <= last for (of, first), last in self._spans.items())

    def extend(self, run: str, first: int, last: int) -> None:
        self._spans[run, first] = max(last, self._spans.pop((run, first), 0))
        if len(self._spans) > _MOST_SPANS:
            del self._spans[next(iter(self._spans))]

    def as_json(self) -> list[tuple[str, int, int]]:
        return [(run, first, last) for (run, first), last in self._spans.items()]


class SharedPlace(ReportPlace):
    """How far any engine of this machine has acted. It is in the lead's lock file.

    A write there takes microseconds and outlasts a killed process, so it can come before each action.
    """

    def __init__(self, lock: LeadLock, own: ReportPlace) -> None:
        """`own` is how far this engine has acted, which a file lacks if it is new or was not synced."""
        self._lock: LeadLock | None = None
        stored = None
        with contextlib.suppress(OSError, ValueError):
            if lock.descriptor is not None:
                stored = json.loads(os.pread(lock.descriptor, _FILE_BYTES, 0))
        super().__init__(stored)
        for span in own.as_json():
            self.extend(*span)
        self._lock = lock

    def extend(self, run: str, first: int, last: int) -> None:
        super().extend(run, first, last)
        if self._lock and self._lock.descriptor is not None:
            with contextlib.suppress(OSError):  # the store will say that the disk is full
                os.pwrite(self._lock.descriptor, json.dumps(self.as_json()).encode().ljust(_FILE_BYTES), 0)
