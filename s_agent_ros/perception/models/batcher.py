"""Gathering the images of several threads into one pass of a model."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Generic, TypeVar

from s_agent_ros.geometry.arrays import Pixels

Output = TypeVar("Output")


class Batcher(Generic[Output]):
    """Batches the images that arrive during the previous pass. It never waits to fill a batch."""

    def __init__(self, run: Callable[[Sequence[Pixels]], Sequence[Output]], size: int) -> None:
        """`run` is given up to `size` images of one shape."""
        self._run = run
        self._size = size
        self._waiting: deque[tuple[Pixels, Future[Output]]] = deque()
        self._pass_lock = threading.Lock()

    def __call__(self, image: Pixels) -> Output:
        output: Future[Output] = Future()
        self._waiting.append((image, output))
        with self._pass_lock:
            while not output.done():
                self._run_next_batch()
        return output.result()

    def _run_next_batch(self) -> None:
        """Run the oldest image together with other waiting images of the same shape."""
        batch = [self._waiting.popleft()]
        shape = batch[0][0].shape
        for _ in range(len(self._waiting)):
            image, output = self._waiting.popleft()
            if len(batch) < self._size and image.shape == shape:
                batch.append((image, output))
            else:
                self._waiting.append((image, output))
        images, outputs = zip(*batch, strict=True)
        try:
            for output, result in zip(outputs, self._run(images), strict=True):
                output.set_result(result)
        except Exception as error:
            for output in outputs:
                output.set_exception(error)
