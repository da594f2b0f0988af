"""Agent Memory: the append-only log of questions, with every step taken to answer them."""

import logging
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from s_agent_ros.errors import InputError
from s_agent_ros.memory.storage.map_file import connect, storage_errors

_RECENT_EPISODES = 200

_log = logging.getLogger(__name__)


class Episode(NamedTuple):
    asked_at_ns: int
    conversation_id: str
    question: str
    answer_json: str
    context_json: str
    """What the answer rests on, and what it was about."""

    @classmethod
    def now(cls, conversation_id: str, question: str, answer: str, context: str) -> "Episode":
        return cls(time.time_ns(), conversation_id, question, answer, context)


_SELECT = f"SELECT {', '.join(Episode._fields)} FROM agent_memory"


class AgentMemory:
    """Writes on a thread of its own, so that no answer waits for whoever is mapping."""

    def __init__(self, map_path: Path) -> None:
        self._path = map_path
        self._reader, self._writer = connect(map_path), connect(map_path)
        self._reading = threading.Lock()
        self._scribe = ThreadPoolExecutor(max_workers=1)
        self._recent: deque[Episode] = deque(maxlen=_RECENT_EPISODES)
        """A conversation goes on even while these wait, or cannot be written at all."""

    def append(self, episode: Episode) -> None:
        self._recent.append(episode)
        self._scribe.submit(self._write, episode)

    def episodes(self) -> Iterator[Episode]:
        """Those in the file, the oldest first."""
        with storage_errors(self._path):
            yield from map(Episode._make, self._reader.execute(f"{_SELECT} ORDER BY id"))

    def latest_of_conversation(self, conversation_id: str, count: int) -> list[Episode]:
        """The oldest first."""
        return self._latest("conversation_id", conversation_id, count)

    def latest_asking(self, question: str) -> Episode | None:
        return next(iter(self._latest("question", question, 1)), None)

    def close(self) -> None:
        self._scribe.shutdown()
        self._reader.close()
        self._writer.close()

    def _latest(self, column: str, value: str, count: int) -> list[Episode]:
        recent = [it for it in self._recent.copy() if getattr(it, column) == value]
        query = f"{_SELECT} WHERE {column} = ? ORDER BY id DESC LIMIT ?"
        with self._reading, storage_errors(self._path):
            stored = [Episode(*row) for row in self._reader.execute(query, (value, count))]
        return [*(it for it in stored[::-1] if it not in recent), *recent][-count:]

    def _write(self, episode: Episode) -> None:
        try:
            with storage_errors(self._path), self._writer:
                self._writer.execute(
                    "INSERT INTO agent_memory VALUES (NULL, ?, ?, ?, ?, ?)", episode
                )
        except InputError as error:
            _log.warning("The answer stands, but is not in the Agent Memory. %s", error)
