-- The map file, as docs/map-format.md describes it. Each later format_N.sql builds on this.

CREATE TABLE properties (
    key TEXT PRIMARY KEY,
    value_json TEXT NOT NULL
);

CREATE TABLE keyframes (
    id INTEGER PRIMARY KEY,
    stamp_ns INTEGER NOT NULL,
    pose_json TEXT NOT NULL,
    intrinsics_json TEXT NOT NULL,
    floor_z_m REAL,
    color_jpeg BLOB NOT NULL,
    depth_png BLOB NOT NULL
);

CREATE TABLE tracks (
    id INTEGER PRIMARY KEY,
    surface BLOB NOT NULL,
    fringe BLOB NOT NULL
);

CREATE TABLE sightings (
    keyframe_id INTEGER NOT NULL REFERENCES keyframes,
    number INTEGER NOT NULL,
    track_id INTEGER NOT NULL REFERENCES tracks,
    bbox_json TEXT NOT NULL,
    is_cut_off INTEGER NOT NULL,
    scores_json TEXT NOT NULL,
    second_opinion_json TEXT NOT NULL,
    quality REAL NOT NULL,
    mask_png BLOB NOT NULL,
    PRIMARY KEY (keyframe_id, number)
);

CREATE TABLE objects (
    object_id TEXT PRIMARY KEY,
    track_id INTEGER UNIQUE REFERENCES tracks,
    record_json TEXT NOT NULL
);

CREATE TABLE agent_memory (
    id INTEGER PRIMARY KEY,
    asked_at_ns INTEGER NOT NULL,
    conversation_id TEXT NOT NULL,
    question TEXT NOT NULL,
    answer_json TEXT NOT NULL
);
