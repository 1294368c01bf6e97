-- The audit log. A decision on a user has no topic, and one on a comment has its author as `user_id`.
CREATE TABLE decisions (
    decision_id TEXT   PRIMARY KEY,
    at          BIGINT NOT NULL,
    key_name    BLOB   NOT NULL,
    action      TEXT   NOT NULL,
    topic_id    TEXT   NOT NULL,
    comment_id  TEXT   NOT NULL,
    user_id     TEXT   NOT NULL,
    reason      BLOB   NOT NULL
);
CREATE INDEX decisions_in_order ON decisions (at, decision_id);
CREATE INDEX decisions_on_comment ON decisions (topic_id, comment_id, at, decision_id)
    WHERE topic_id <> '';
CREATE INDEX decisions_on_user ON decisions (user_id, at, decision_id) WHERE user_id <> '';

-- Deleted comments are now listed in this order, and an import gives them all one time.
DROP INDEX comments_deleted;
CREATE INDEX comments_deleted ON comments (deleted_at, topic_id, comment_id) WHERE deleted_at >= 0;
