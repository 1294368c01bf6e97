-- The earliest status events that held and approved a topic.
ALTER TABLE topics ADD COLUMN first_held_at BIGINT NOT NULL DEFAULT -1;
ALTER TABLE topics ADD COLUMN first_approved_at BIGINT NOT NULL DEFAULT -1;
CREATE INDEX topics_authored ON topics (author_id, topic_id) WHERE author_id <> '';

-- How long after `created_at` a comment first had its present wording.
ALTER TABLE comments ADD COLUMN worded_after BIGINT NOT NULL DEFAULT 0;
DROP INDEX comments_worded;
CREATE INDEX comments_worded
    ON comments (wording, duplicate, (created_at + worded_after), comment_id, topic_id)
    WHERE wording <> 0;

-- In a like's row, -1 means the same as `at`. That spares this migration from rewriting the table.
ALTER TABLE votes ADD COLUMN first_liked_at BIGINT NOT NULL DEFAULT -1;

ALTER TABLE reports ADD COLUMN void BIGINT NOT NULL DEFAULT 0;

-- The authors' signals that some index may hold scores of, until the database's clock says otherwise.
CREATE TABLE signals_in_use (
    name       TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
) WITHOUT ROWID;

-- `wait` is the length of the lease or delay that ends at `available_at`, and `queued_at` the time of
-- the oldest request that is not yet served.
ALTER TABLE jobs ADD COLUMN wait BIGINT NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN queued_at BIGINT NOT NULL DEFAULT -1;
ALTER TABLE jobs ADD COLUMN failures BIGINT NOT NULL DEFAULT 0;
UPDATE jobs SET queued_at = available_at;

-- Bans and erasures get lane 4 to themselves. Those that are done now reach further, and so are
-- applied again, in lane 2 so that they hold up no new one.
UPDATE jobs SET lane = 4 WHERE lane = 2 AND task LIKE 'standing %';
INSERT INTO jobs (lane, task, job, available_at)
    SELECT 2, 'standing ' || user_id, 1, 0 FROM users WHERE standing <> 1;

-- A comment in a deleted or pending topic no longer makes others duplicates.
INSERT INTO jobs (lane, task, job, available_at)
    SELECT 2, 'originals ' || topic_id, 1, 0 FROM topics WHERE status > 1;

-- Placeholders score differently, so the indexes start afresh under new keys.
UPDATE settings SET value = value || '4' WHERE name = 'identity';
