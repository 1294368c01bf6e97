ALTER TABLE topics ADD COLUMN exposures BIGINT NOT NULL DEFAULT 0;
ALTER TABLE topics ADD COLUMN exposed_likes BIGINT NOT NULL DEFAULT 0;
ALTER TABLE topics ADD COLUMN imported_comments BIGINT NOT NULL DEFAULT 0;
ALTER TABLE topics ADD COLUMN imported_log_sum BIGINT NOT NULL DEFAULT 0;
ALTER TABLE topics ADD COLUMN established_votes BIGINT NOT NULL DEFAULT 0;
ALTER TABLE topics ADD COLUMN newcomer_votes BIGINT NOT NULL DEFAULT 0;

-- Class 0 is "imported", which all earlier votes are.
ALTER TABLE votes ADD COLUMN class BIGINT NOT NULL DEFAULT 0;
ALTER TABLE reports ADD COLUMN suspect BIGINT NOT NULL DEFAULT 0;

ALTER TABLE comments ADD COLUMN untried SMALLINT NOT NULL DEFAULT 0;
CREATE INDEX comments_untried ON comments (topic_id, parent_id, ordinal) WHERE untried = 1;
CREATE INDEX comments_untried_flat ON comments (topic_id, thread, ordinal)
    WHERE untried = 1 AND parent_id <> '';

CREATE INDEX users_joined ON users (joined_at) WHERE joined_at >= 0;

-- The comments that a reader has seen, as a roaring bitmap of ordinals. `at` is the first exposure.
CREATE TABLE seen (
    user_id  TEXT COLLATE "C" NOT NULL,
    topic_id TEXT COLLATE "C" NOT NULL,
    ordinals BYTEA NOT NULL,
    at       BIGINT NOT NULL,
    PRIMARY KEY (user_id, topic_id)
);
CREATE INDEX seen_age ON seen (at);

-- The accounts that lately came from a device, or voted on one comment from a network. `origin` is a
-- keyed hash.
CREATE TABLE origin_accounts (
    origin     BIGINT NOT NULL,
    user_id    TEXT COLLATE "C" NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (origin, user_id)
);
CREATE INDEX origin_accounts_in_order ON origin_accounts (origin, expires_at);
CREATE INDEX origin_accounts_by_user ON origin_accounts (user_id);
CREATE INDEX origin_accounts_expiry ON origin_accounts (expires_at);
