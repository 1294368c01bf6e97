-- The facts that each transaction changed: `facts` is a JSON list of `size` keys. A row is written
-- at position 0, and gets its place in the log after it has committed.
CREATE TABLE change_log (
    position  BIGINT NOT NULL,
    logged_at BIGINT NOT NULL,
    entry_id  BIGINT NOT NULL,
    size      BIGINT NOT NULL,
    facts     TEXT   NOT NULL,
    PRIMARY KEY (position, logged_at, entry_id)
);

-- The last position that was given out, and the last that has expired.
CREATE TABLE change_log_bounds (
    one     BIGINT PRIMARY KEY CHECK (one = 1),
    head    BIGINT NOT NULL,
    expired BIGINT NOT NULL
);
INSERT INTO change_log_bounds VALUES (1, 1, 1);

ALTER TABLE topics ADD COLUMN purged BIGINT NOT NULL DEFAULT 0;
CREATE INDEX topics_deleted ON topics (status_at) WHERE status = 3 AND purged = 0;

-- When a comment that still has its text was deleted. The job that reads old comments again fills it in.
ALTER TABLE comments ADD COLUMN deleted_at BIGINT NOT NULL DEFAULT -1;
CREATE INDEX comments_deleted ON comments (deleted_at) WHERE deleted_at >= 0;

-- For exports and purges. The conditions leave out nothing that those need, and keep other queries
-- from choosing these indexes.
CREATE INDEX comments_in_order ON comments (topic_id, ordinal) WHERE comment_id <> '';
CREATE INDEX votes_in_topic ON votes (topic_id, user_id, comment_id) WHERE topic_id <> '';
CREATE INDEX seen_in_topic ON seen (topic_id, user_id) WHERE topic_id <> '';
CREATE INDEX awards_in_topic ON awards (topic_id, user_id, action, source) WHERE topic_id <> '';
CREATE INDEX picks_in_topic ON picks (topic_id, user_id, phase_id, comment_id) WHERE topic_id <> '';
CREATE INDEX views_in_topic ON views (topic_id, received_at, event_id) WHERE topic_id <> '';
