-- Exposures and live likes that wait to be added to their topic's rows. `counts` is a JSON list, and
-- `size` is about how many rows it may change.
CREATE TABLE counts (
    topic_id    TEXT NOT NULL,
    received_at BIGINT NOT NULL,
    entry_id    BIGINT NOT NULL,
    size        BIGINT NOT NULL,
    counts      TEXT   NOT NULL,
    PRIMARY KEY (topic_id, received_at, entry_id)
) WITHOUT ROWID;

-- The comments that got a new date, parent or thread, each as "created ordinal id" and a NUL.
ALTER TABLE changes ADD COLUMN moved BLOB NOT NULL DEFAULT x'';

-- In the order in which pins are listed, so that a page reads only the latest.
DROP INDEX comments_pinned;
CREATE INDEX comments_pinned ON comments (topic_id, parent_id, pinned_at DESC, created_at, comment_id)
    WHERE pinned_at >= 0;
CREATE INDEX comments_pinned_flat ON comments (topic_id, thread, pinned_at DESC, created_at, comment_id)
    WHERE pinned_at >= 0 AND parent_id <> '';
