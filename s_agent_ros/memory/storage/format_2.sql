-- Detector features, what questions have taught, and what answers rest on.

CREATE TABLE features (
    keyframe_id INTEGER PRIMARY KEY REFERENCES keyframes,
    model TEXT NOT NULL,
    arrays_npz BLOB NOT NULL
);

ALTER TABLE tracks ADD COLUMN lessons_json TEXT NOT NULL DEFAULT '{}';
ALTER TABLE agent_memory ADD COLUMN context_json TEXT NOT NULL DEFAULT '{}';

INSERT INTO properties
SELECT 'floor_z_m', floor_z_m FROM keyframes WHERE floor_z_m IS NOT NULL ORDER BY id DESC LIMIT 1;

CREATE INDEX episodes_by_question ON agent_memory (question);
CREATE INDEX episodes_by_conversation ON agent_memory (conversation_id);

CREATE TRIGGER episodes_are_never_changed BEFORE UPDATE ON agent_memory
BEGIN SELECT raise(ABORT, 'the Agent Memory is append-only'); END;

CREATE TRIGGER episodes_are_never_deleted BEFORE DELETE ON agent_memory
BEGIN SELECT raise(ABORT, 'the Agent Memory is append-only'); END;
