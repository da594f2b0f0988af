"""Deleting the rows that the map in memory does not know."""

from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from s_agent_ros.memory.storage.map_file import connect, storage_errors

_APPEND_ONLY_TRIGGER = "episodes_are_never_deleted"


def erase_rows(path: Path, question_ids: Collection[int], readable_ids: Collection[int]) -> None:
    """Delete these questions, and any keyframe too damaged to tell when and where it was taken."""
    with closing(connect(path, for_writing=True)) as db, storage_errors(path), db.transaction():
        query = "SELECT sql FROM sqlite_master WHERE name = ?"
        (trigger_sql,) = db.execute(query, [_APPEND_ONLY_TRIGGER]).fetchone()
        db.execute(f"DROP TRIGGER {_APPEND_ONLY_TRIGGER}")
        db.executemany("DELETE FROM agent_memory WHERE id = ?", ([row] for row in question_ids))
        db.execute(trigger_sql)

        for row in db.execute("SELECT id FROM keyframes").fetchall():
            if row[0] not in readable_ids:
                for table in ("features", "surface_pieces", "sightings"):
                    db.execute(f"DELETE FROM {table} WHERE keyframe_id = ?", row)
                db.execute("DELETE FROM keyframes WHERE id = ?", row)
