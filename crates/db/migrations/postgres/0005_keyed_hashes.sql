-- Keyed hashes of visitors, devices and networks, and views that can be taken back.

-- A visitor stands in a sketch as a hash under their own random key, which erasure deletes.
-- `visitor` is a plain hash of their id.
CREATE TABLE visitor_keys (
    visitor BIGINT PRIMARY KEY,
    secret  BYTEA  NOT NULL
);

-- Each view records what it added to `activity`: see `Credit` in `boards/views.rs`. `recheck_at` is
-- when it was queued to be judged again, or 0. An `erased` row names nobody, and only waits for that.
ALTER TABLE views ADD COLUMN status BIGINT NOT NULL DEFAULT 0;
ALTER TABLE views ADD COLUMN local_hour TEXT COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE views ADD COLUMN visitor BIGINT NOT NULL DEFAULT 0;
ALTER TABLE views ADD COLUMN added_dwell BIGINT NOT NULL DEFAULT -1;
ALTER TABLE views ADD COLUMN recheck_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE views ADD COLUMN erased BIGINT NOT NULL DEFAULT 0;
CREATE INDEX views_to_recheck ON views (recheck_at) WHERE recheck_at > 0;
CREATE INDEX views_of_hour ON views (topic_id, local_hour, visitor)
    WHERE status >= 3 AND local_hour <> '';

-- Sessions and bursts are now read from the views themselves, so nothing outlives an erased view.
DROP TABLE view_marks;
CREATE INDEX views_of_session ON views (topic_id, session, status, at)
    WHERE status >= 3 AND length(session) > 0;
CREATE INDEX views_of_network ON views (topic_id, network, status, at)
    WHERE status >= 2 AND network <> 0;

-- The rest needs the key, and is in `boards/rehash.rs`. This row is its progress, until it is done.
CREATE TABLE rehash (
    part  BIGINT NOT NULL,
    stage BIGINT NOT NULL,
    place TEXT   NOT NULL
);
INSERT INTO rehash SELECT 0, 0, '[]'
WHERE EXISTS (SELECT 1 FROM deeds) OR EXISTS (SELECT 1 FROM device_users)
   OR EXISTS (SELECT 1 FROM board_feed) OR EXISTS (SELECT 1 FROM chores)
   OR EXISTS (SELECT 1 FROM views) OR EXISTS (SELECT 1 FROM activity);

-- These rows' primary keys will change, so they are set apart, to be moved back.
UPDATE chores SET kind = -2 WHERE kind = 2;
DROP INDEX device_users_of;
ALTER TABLE device_users RENAME TO plain_device_users;
CREATE TABLE device_users (
    device  BIGINT NOT NULL,
    user_id TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (device, user_id)
);
CREATE INDEX device_users_of ON device_users (user_id);
