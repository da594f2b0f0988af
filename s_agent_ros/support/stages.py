"""Timing of the pipeline's named stages, for `s-agent bench`."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class StageTime:
    """The total time spent in one stage."""

    calls: int = 0
    elapsed_s: float = 0.0
    cpu_s: float = 0.0
    """The calling thread's CPU time. Unlike `elapsed_s`, it can be summed across threads."""


_lock = threading.Lock()
_records: list[dict[str, StageTime]] = []


@contextmanager
def stage(name: str) -> Iterator[None]:
    """Count the time spent in this block toward the stage `name`, if timing is on."""
    started_s, started_cpu_s = time.perf_counter(), time.thread_time()
    yield
    with _lock:
        for record in _records:
            spent = record.setdefault(name, StageTime())
            spent.calls += 1
            spent.elapsed_s += time.perf_counter() - started_s
            spent.cpu_s += time.thread_time() - started_cpu_s


@contextmanager
def timing_stages() -> Iterator[dict[str, StageTime]]:
    """Turn timing on for this block, and collect every thread's stage times by stage name."""
    record: dict[str, StageTime] = {}
    _records.append(record)
    try:
        yield record
    finally:
        _records.pop()
