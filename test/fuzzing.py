"""Seeded fuzzing under a cap on memory and a watchdog against hangs.

S_AGENT_FUZZ_ROUNDS multiplies the number of cases.
"""

import os
import resource
import signal
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from random import Random

from s_agent_ros.errors import InputError

EXTRA_MEMORY_BYTES = 2 * 2**30
MAX_CPU_S_PER_CASE = 10
INTEGERS = [0, 1, 255, 4096, 8193, 65535, 2**31 - 1, 2**32 - 1]
NUMBERS = [0.0, -1.0, 1e-300, 1e30, 1e308, float("inf"), float("nan")]


class HangError(BaseException):
    """A case ran too long. As a BaseException, this passes through any `except Exception`."""


def mutated(data, random):
    """Return the data after a few random truncations, insertions and overwrites."""
    data = bytearray(data)
    for _ in range(random.choice([1, 1, 2, 8])):
        # Sizes and offsets are mostly near the start.
        offset = random.randrange(min(len(data), random.choice([32, 200, 2**30])) or 1)
        match random.randrange(5):
            case 0:
                del data[offset:]
            case 1:
                data[offset:offset] = random.randbytes(random.randrange(1, 9))
            case 2:
                data[offset : offset + 4] = random.choice(INTEGERS).to_bytes(
                    4, random.choice(["big", "little"])
                )
            case _:
                data[offset : offset + 1] = random.randbytes(1)
    return bytes(data)


def survives(attempt, count):
    """Check that `attempt` returns or raises InputError for each of `count` seeds.

    Both outcomes must occur, or the mutations test nothing.
    """
    outcomes = Counter()
    with _resource_limits():
        for seed in range(count * int(os.environ.get("S_AGENT_FUZZ_ROUNDS", 1))):
            signal.setitimer(signal.ITIMER_PROF, MAX_CPU_S_PER_CASE)
            try:
                attempt(Random(seed))
                outcomes["decoded"] += 1
            except InputError:
                outcomes["refused"] += 1
            except BaseException as error:
                raise AssertionError(f"Seed {seed} gave {error!r}.") from error
    assert set(outcomes) == {"decoded", "refused"}


@contextmanager
def _resource_limits():
    def give_up(*_):
        raise HangError

    used_bytes = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    limits, handler = resource.getrlimit(resource.RLIMIT_AS), signal.signal(signal.SIGPROF, give_up)
    resource.setrlimit(resource.RLIMIT_AS, (used_bytes + EXTRA_MEMORY_BYTES, limits[1]))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
        resource.setrlimit(resource.RLIMIT_AS, limits)
