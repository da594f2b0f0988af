"""Running a generator on another thread, a few items ahead of its reader."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")


@contextmanager
def read_ahead(items: Iterator[Item], count: int) -> Iterator[Iterator[Item]]:
    """Fetch up to `count` items in advance on another thread, and give them out in order.

    No item may be None. An error from `items` is raised when the reader reaches that position.
    """
    executor = ThreadPoolExecutor(max_workers=1)

    def in_order() -> Iterator[Item]:
        pending = deque(executor.submit(next, items, None) for _ in range(count))
        while (item := pending.popleft().result()) is not None:
            pending.append(executor.submit(next, items, None))
            yield item

    try:
        yield in_order()
    finally:
        executor.shutdown(cancel_futures=True)
