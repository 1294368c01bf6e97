-- Times are nanoseconds since 1970, and -1 for "never". Flags are 0 or 1. An absent id is ''.

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

-- A writer inserts the bare id to have a row to lock, hence the defaults.
CREATE TABLE topics (
    topic_id         TEXT PRIMARY KEY,
    version          BIGINT NOT NULL DEFAULT 0,
    reshaped_version BIGINT NOT NULL DEFAULT 0,
    factors_version  BIGINT NOT NULL DEFAULT 0,
    next_ordinal     BIGINT NOT NULL DEFAULT 0,
    comment_count    BIGINT NOT NULL DEFAULT 0,
    listed           BIGINT NOT NULL DEFAULT 0,
    published_at     BIGINT NOT NULL DEFAULT -1,
    author_id        TEXT   NOT NULL DEFAULT '',
    author_at        BIGINT NOT NULL DEFAULT -1,
    title            BLOB   NOT NULL DEFAULT x'',
    title_at         BIGINT NOT NULL DEFAULT -1,
    channel          BLOB   NOT NULL DEFAULT x'',
    channel_at       BIGINT NOT NULL DEFAULT -1,
    status           BIGINT NOT NULL DEFAULT 0,
    status_at        BIGINT NOT NULL DEFAULT -1,
    voted_likes      BIGINT NOT NULL DEFAULT 0,
    voted_dislikes   BIGINT NOT NULL DEFAULT 0,
    tally_likes      BIGINT NOT NULL DEFAULT 0,
    tally_dislikes   BIGINT NOT NULL DEFAULT 0,
    tally_at         BIGINT NOT NULL DEFAULT -1,
    signals          TEXT   NOT NULL DEFAULT ''
) WITHOUT ROWID;

-- `facts` holds the comment, as the protobuf message in `packed.rs`. The columns between the key
-- and it repeat what queries select and order by.
CREATE TABLE comments (
    topic_id   TEXT NOT NULL,
    comment_id TEXT NOT NULL,
    ordinal    BIGINT NOT NULL,
    thread     BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    wording    BIGINT NOT NULL,
    pinned_at  BIGINT NOT NULL,
    reports    BIGINT NOT NULL,
    pending    SMALLINT NOT NULL,
    listed     SMALLINT NOT NULL,
    visible    SMALLINT NOT NULL,
    private    SMALLINT NOT NULL,
    threaded   SMALLINT NOT NULL,
    duplicate  SMALLINT NOT NULL,
    parent_id  TEXT NOT NULL,
    author_id  TEXT NOT NULL,
    facts      BLOB NOT NULL,
    PRIMARY KEY (topic_id, comment_id)
) WITHOUT ROWID;

-- Each index is partial, so that only the query that it was made for can use it.
CREATE INDEX comments_listed ON comments (topic_id, parent_id, ordinal) WHERE listed = 1;
CREATE INDEX comments_pinned ON comments (topic_id, parent_id) WHERE pinned_at >= 0;
CREATE INDEX comments_threaded ON comments (topic_id, thread, parent_id) WHERE threaded = 1;
CREATE INDEX comments_flat ON comments (topic_id, thread, ordinal)
    WHERE visible = 1 AND parent_id <> '';
CREATE INDEX comments_authored ON comments (author_id, topic_id, ordinal) WHERE author_id <> '';
CREATE INDEX comments_private ON comments (author_id, topic_id, ordinal) WHERE private = 1;
CREATE INDEX comments_pending ON comments (created_at, topic_id, comment_id) WHERE pending = 1;
CREATE INDEX comments_reported ON comments (reports, topic_id, comment_id) WHERE reports > 0;
CREATE INDEX comments_worded ON comments (wording, duplicate, created_at, comment_id, topic_id)
    WHERE wording <> 0;

-- The comments that each recent transaction changed, separated by NULs. Indexes catch up from it.
CREATE TABLE changes (
    topic_id    TEXT NOT NULL,
    version     BIGINT NOT NULL,
    since       BIGINT NOT NULL,
    comment_ids BLOB NOT NULL,
    PRIMARY KEY (topic_id, version)
) WITHOUT ROWID;
CREATE INDEX changes_age ON changes (version);

CREATE TABLE texts (
    topic_id   TEXT NOT NULL,
    comment_id TEXT NOT NULL,
    text       BLOB NOT NULL,
    PRIMARY KEY (topic_id, comment_id)
);

-- By user first, since a page, a ban and an erasure all ask what one user has cast.
CREATE TABLE votes (
    user_id    TEXT NOT NULL,
    topic_id   TEXT NOT NULL,
    comment_id TEXT NOT NULL,
    value      BIGINT NOT NULL,
    at         BIGINT NOT NULL,
    void       BIGINT NOT NULL,
    PRIMARY KEY (user_id, topic_id, comment_id)
) WITHOUT ROWID;

CREATE TABLE reports (
    topic_id   TEXT NOT NULL,
    comment_id TEXT NOT NULL,
    user_id    TEXT NOT NULL,
    value      BIGINT NOT NULL,
    at         BIGINT NOT NULL,
    PRIMARY KEY (topic_id, comment_id, user_id)
) WITHOUT ROWID;
CREATE INDEX reports_by_user ON reports (user_id, topic_id, comment_id);

-- As with topics, a writer inserts the bare id to have a row to lock.
CREATE TABLE users (
    user_id     TEXT PRIMARY KEY,
    version     BIGINT NOT NULL DEFAULT 0,
    joined_at   BIGINT NOT NULL DEFAULT -1,
    name        BLOB   NOT NULL DEFAULT x'',
    name_at     BIGINT NOT NULL DEFAULT -1,
    standing    BIGINT NOT NULL DEFAULT 1,
    standing_at BIGINT NOT NULL DEFAULT -1,
    signals     TEXT   NOT NULL DEFAULT ''
) WITHOUT ROWID;

CREATE TABLE relations (
    user_id  TEXT NOT NULL,
    tie      BIGINT NOT NULL,
    other_id TEXT NOT NULL,
    value    BIGINT NOT NULL,
    at       BIGINT NOT NULL,
    PRIMARY KEY (user_id, tie, other_id)
) WITHOUT ROWID;
CREATE INDEX relations_to ON relations (other_id);

-- The version of each topic up to which these models have seen its comments.
CREATE TABLE predictions (
    topic_id TEXT PRIMARY KEY,
    models   BIGINT NOT NULL,
    version  BIGINT NOT NULL
) WITHOUT ROWID;

CREATE TABLE event_ids (
    event_id   TEXT PRIMARY KEY,
    seen_at    BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
) WITHOUT ROWID;
CREATE INDEX event_ids_expiry ON event_ids (expires_at);

CREATE TABLE jobs (
    lane         BIGINT NOT NULL,
    task         TEXT NOT NULL,
    job          BIGINT NOT NULL,
    requests     BIGINT NOT NULL DEFAULT 1,
    served       BIGINT NOT NULL DEFAULT 0,
    lease        BIGINT NOT NULL DEFAULT 0,
    -- When it was queued or, while leased, when the lease ends.
    available_at BIGINT NOT NULL,
    PRIMARY KEY (lane, task)
) WITHOUT ROWID;
CREATE INDEX jobs_available ON jobs (lane, available_at);

CREATE TABLE policy_revisions (
    revision    BIGINT PRIMARY KEY,
    files       TEXT   NOT NULL,
    accepted_at BIGINT NOT NULL
);

CREATE TABLE policy_watcher (
    one          BIGINT PRIMARY KEY CHECK (one = 1),
    holder       BIGINT NOT NULL,
    leased_until BIGINT NOT NULL,
    rejection    BLOB   NOT NULL DEFAULT x''
);
