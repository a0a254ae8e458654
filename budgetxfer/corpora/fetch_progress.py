"""Counts a dataset's downloads, which run in several threads."""

import logging
import threading
import time
from collections.abc import Callable

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 10


class FetchProgress:
    def __init__(self, name: str, files: int, show: Callable[[int, int], None]) -> None:
        self._name, self._total, self._show = name, files, show
        self._files = self._bytes = 0
        self._logged = time.monotonic()
        self._lock = threading.Lock()

    def advance(self, size: int = 0, files: int = 0) -> None:
        with self._lock:
            self._files += files
            self._bytes += size
            self._show(self._files, self._total)
            is_due = self._files == self._total or time.monotonic() - self._logged > _SECONDS_BETWEEN_LINES
            if self._bytes and is_due:
                self._logged = time.monotonic()
                log.info("Fetched %s: %d of %d files, %.1f MB", self._name, self._files, self._total, self._bytes / 1e6)
