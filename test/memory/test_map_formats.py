import json
import sqlite3
from contextlib import closing
from pathlib import Path

from s_agent_ros.memory import map_file


def test_a_map_of_format_1_opens_whole(s_agent, tmp_path):
    sofa = {"object_id": "sofa_1", "class": "sofa", "center_3d": [0, 0, 1], "extent": [2, 1, 1]}
    answer = json.dumps({"status": "gap", "text": "Earlier."})
    with closing(sqlite3.connect(tmp_path / "old.db")) as db, db:
        db.executescript(Path(map_file.__file__).with_name("format_1.sql").read_text())
        db.executescript(
            f"PRAGMA application_id = {map_file.APPLICATION_ID}; PRAGMA user_version = 1"
        )
        db.execute("INSERT INTO keyframes VALUES (1, 0, '[]', '{}', 0.1, x'', x'')")
        db.execute("INSERT INTO objects VALUES ('sofa_1', NULL, ?)", [json.dumps(sofa)])
        db.execute("INSERT INTO agent_memory VALUES (1, 0, 'a', 'Hello?', ?)", [answer])

    options = "--map", tmp_path / "old.db", "--conversation", "a"
    asked = s_agent("ask", *options, "--json", "How high is the sofa above the floor?")
    assert json.loads(asked.out)["value"] == 0.4
    assert json.loads(s_agent("transcripts", *options).out.splitlines()[0])["question"] == "Hello?"
