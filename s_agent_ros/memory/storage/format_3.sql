-- Odometry for loop closures, each track's history and edits, and which images were mapped.

ALTER TABLE keyframes ADD COLUMN odometry_json TEXT NOT NULL DEFAULT 'null';
ALTER TABLE tracks ADD COLUMN life_json TEXT NOT NULL DEFAULT '{}';
ALTER TABLE tracks ADD COLUMN edits_json TEXT NOT NULL DEFAULT '{}';
ALTER TABLE objects ADD COLUMN is_listed INTEGER NOT NULL DEFAULT 1;

CREATE TABLE mapped_images (
    keyframe_id INTEGER PRIMARY KEY,
    digest INTEGER NOT NULL
);

CREATE INDEX images_by_digest ON mapped_images (digest);
CREATE INDEX sightings_by_track ON sightings (track_id);
