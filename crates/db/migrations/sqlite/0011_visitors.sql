-- Experiments on anonymous readers. A `visitor` is "visitor:" and a keyed hash of the site's id.
-- The same text stands for an enrolled visitor in the `user_id` of enrolments, picks and past_dwell.

-- From `at` on, the user acted as this visitor or, if it is empty, as nobody but themself.
CREATE TABLE sign_ins (
    user_id TEXT NOT NULL,
    at      BIGINT NOT NULL,
    visitor TEXT NOT NULL,
    PRIMARY KEY (user_id, at)
) WITHOUT ROWID;
CREATE INDEX sign_ins_of ON sign_ins (visitor, user_id);

-- The views that named a visitor and no user.
CREATE TABLE guest_views (
    visitor      TEXT NOT NULL,
    at           BIGINT NOT NULL,
    event_id     TEXT NOT NULL,
    dwell_millis BIGINT NOT NULL,
    received_at  BIGINT NOT NULL,
    PRIMARY KEY (visitor, at, event_id)
) WITHOUT ROWID;
CREATE INDEX guest_views_age ON guest_views (received_at);

-- The earliest event of a comment that named a visitor and no author.
CREATE TABLE guest_comments (
    topic_id   TEXT NOT NULL,
    comment_id TEXT NOT NULL,
    visitor    TEXT NOT NULL,
    at         BIGINT NOT NULL,
    PRIMARY KEY (topic_id, comment_id)
) WITHOUT ROWID;
CREATE INDEX guest_comments_of ON guest_comments (visitor);

-- Both are JSON, or empty. `recipes` tells an edit of a word list from one of a formula.
ALTER TABLE phases ADD COLUMN recipes TEXT NOT NULL DEFAULT '';
ALTER TABLE phases ADD COLUMN shared_edits TEXT NOT NULL DEFAULT '';
