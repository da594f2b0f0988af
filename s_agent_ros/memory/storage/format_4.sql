-- Where depth came from. Every earlier map had a depth sensor.

ALTER TABLE keyframes ADD COLUMN depth_source TEXT NOT NULL DEFAULT 'sensor';
ALTER TABLE sightings ADD COLUMN depth_source TEXT NOT NULL DEFAULT 'sensor';
