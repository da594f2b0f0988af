"""Running a generator on another thread, a few items ahead of its reader."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")


@contextmanager
def read_ahead(items: Iterator[Item], count: int) -> Iterator[Iterator[Item]]:
    """No item may be None. An error comes out in its place among them."""
    thread = ThreadPoolExecutor(max_workers=1)

    def in_order() -> Iterator[Item]:
        coming = deque(thread.submit(next, items, None) for _ in range(count))
        while (item := coming.popleft().result()) is not None:
            coming.append(thread.submit(next, items, None))
            yield item

    try:
        yield in_order()
    finally:
        thread.shutdown(cancel_futures=True)
