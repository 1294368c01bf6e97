-- `design` is JSON. A page tells its policy revision, and so its phase.
CREATE TABLE phases (
    phase_id       BIGINT PRIMARY KEY,
    experiment     BLOB  NOT NULL,
    number         BIGINT NOT NULL,
    started_at     BIGINT NOT NULL,
    ended_at       BIGINT NOT NULL,
    design         TEXT   NOT NULL,
    first_revision BIGINT NOT NULL,
    last_revision  BIGINT NOT NULL
);
CREATE INDEX phases_of ON phases (experiment, last_revision);

-- `at` is the reader's first exposure.
CREATE TABLE enrolments (
    phase_id BIGINT NOT NULL,
    user_id  TEXT NOT NULL,
    arm      BIGINT NOT NULL,
    at       BIGINT NOT NULL,
    PRIMARY KEY (phase_id, user_id)
) WITHOUT ROWID;
CREATE INDEX enrolments_of ON enrolments (user_id);

-- Which side of an interleaved page first showed a comment to a reader.
CREATE TABLE picks (
    user_id     TEXT NOT NULL,
    phase_id    BIGINT NOT NULL,
    topic_id    TEXT NOT NULL,
    comment_id  TEXT NOT NULL,
    side        BIGINT NOT NULL,
    at          BIGINT NOT NULL,
    received_at BIGINT NOT NULL,
    PRIMARY KEY (user_id, phase_id, topic_id, comment_id)
) WITHOUT ROWID;
CREATE INDEX picks_age ON picks (received_at);

CREATE TABLE views (
    received_at  BIGINT NOT NULL,
    event_id     TEXT NOT NULL,
    topic_id     TEXT NOT NULL,
    user_id      TEXT NOT NULL,
    session      BLOB  NOT NULL,
    at           BIGINT NOT NULL,
    dwell_millis BIGINT NOT NULL,
    PRIMARY KEY (received_at, event_id)
) WITHOUT ROWID;
CREATE INDEX views_by_user ON views (user_id, at) WHERE user_id <> '';

-- What expired views had added to a phase, by reader and day. `at` is that day's first.
CREATE TABLE past_dwell (
    user_id      TEXT NOT NULL,
    phase_id     BIGINT NOT NULL,
    day          BIGINT NOT NULL,
    at           BIGINT NOT NULL,
    dwell_millis BIGINT NOT NULL,
    PRIMARY KEY (user_id, phase_id, day)
) WITHOUT ROWID;

CREATE TABLE awards (
    user_id   TEXT NOT NULL,
    action    TEXT NOT NULL,
    topic_id  TEXT NOT NULL,
    source    TEXT  NOT NULL,
    earned_at BIGINT NOT NULL,
    at        BIGINT NOT NULL,
    revoked   BIGINT NOT NULL,
    signals   TEXT   NOT NULL,
    PRIMARY KEY (user_id, action, topic_id, source)
) WITHOUT ROWID;

ALTER TABLE policy_revisions ADD COLUMN author BLOB NOT NULL DEFAULT x'';
ALTER TABLE policy_revisions ADD COLUMN note BLOB NOT NULL DEFAULT x'';
