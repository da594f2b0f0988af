"""Agent Memory: the append-only log of questions, with every step taken to answer them."""

import sqlite3
import time
from pathlib import Path
from typing import NamedTuple

from s_agent_ros.memory.map_file import open_map, storage_errors


class Episode(NamedTuple):
    asked_at_ns: int
    conversation_id: str
    question: str
    answer_json: str


class AgentMemory:
    """Has a connection of its own, so it works beside a process or thread that is mapping."""

    def __init__(self, map_path: Path) -> None:
        self._path = map_path
        self._db: sqlite3.Connection = open_map(map_path)

    def append(self, question: str, answer_json: str, conversation_id: str = "") -> None:
        with storage_errors(self._path), self._db:
            self._db.execute(
                "INSERT INTO agent_memory VALUES (NULL, ?, ?, ?, ?)",
                Episode(time.time_ns(), conversation_id, question, answer_json),
            )

    def episodes(self) -> list[Episode]:
        query = f"SELECT {', '.join(Episode._fields)} FROM agent_memory ORDER BY id"
        with storage_errors(self._path):
            return [Episode(*row) for row in self._db.execute(query)]

    def close(self) -> None:
        self._db.close()
