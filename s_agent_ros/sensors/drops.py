"""Counting what was dropped, by reason."""

import threading
from collections import Counter

_MAX_REASONS = 30
_OTHER = "other reasons"


class DropCounts(Counter[str]):
    """Thread-safe counts of dropped items, by reason.

    A reason may quote its input, so the number of different reasons is limited.
    """

    _lock = threading.Lock()

    def add(self, reason: str | Exception, count: int = 1) -> None:
        text = str(reason).removesuffix(".")
        with self._lock:
            if count:
                self[text if text in self or len(self) < _MAX_REASONS else _OTHER] += count

    def snapshot(self) -> Counter[str]:
        with self._lock:
            return Counter(self)
