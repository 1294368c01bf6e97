-- Deeds' reviews, adjustments, closed periods' entries, view totals and the audit log are kept nowhere
-- else. The rest is worked out from the other tables. A float is kept as its bits.

-- One process at a time does the boards' work. Each of its commits raises `version`, and fails if
-- another has. `reopened` is JSON: the closed periods that are being recomputed.
CREATE TABLE board_state (
    one             BIGINT PRIMARY KEY CHECK (one = 1),
    version         BIGINT NOT NULL,
    revision        BIGINT NOT NULL,
    scoring_version BIGINT NOT NULL,
    reopened        TEXT   NOT NULL,
    holder          BIGINT NOT NULL,
    leased_until    BIGINT NOT NULL
);
INSERT INTO board_state VALUES (1, 0, 0, 0, '[]', 0, 0);

-- `notes` is a JSON list of `size` of them.
CREATE TABLE board_feed (
    received_at BIGINT NOT NULL,
    feed_id     BIGINT NOT NULL,
    size        BIGINT NOT NULL,
    notes       TEXT   NOT NULL,
    PRIMARY KEY (received_at, feed_id)
);

-- `chore_id` is a hash of `chore`, which is JSON, as is `place`.
CREATE TABLE chores (
    chore_id BIGINT PRIMARY KEY,
    kind     BIGINT NOT NULL,
    chore    TEXT   NOT NULL,
    place    TEXT   NOT NULL,
    due_at   BIGINT NOT NULL
);
CREATE INDEX chores_due ON chores (kind, due_at);

-- `factor` is the topic's count that it adds to while it stands, or ''.
CREATE TABLE deeds (
    topic_id       TEXT COLLATE "C" NOT NULL,
    comment_id     TEXT COLLATE "C" NOT NULL,
    action         TEXT COLLATE "C" NOT NULL,
    user_id        TEXT COLLATE "C" NOT NULL,
    source         TEXT COLLATE "C" NOT NULL,
    at             BIGINT NOT NULL,
    actor          TEXT COLLATE "C" NOT NULL,
    receiver       TEXT COLLATE "C" NOT NULL,
    channel        BYTEA  NOT NULL,
    footing        BIGINT NOT NULL,
    actor_worth    BIGINT NOT NULL,
    receiver_worth BIGINT NOT NULL,
    basis          BIGINT NOT NULL,
    sighted_at     BIGINT NOT NULL,
    device         BIGINT NOT NULL,
    network        BIGINT NOT NULL,
    shared_device  BIGINT NOT NULL,
    network_burst  BIGINT NOT NULL,
    held           BIGINT NOT NULL,
    factor         TEXT COLLATE "C" NOT NULL,
    appealed       BIGINT NOT NULL DEFAULT 0,
    appellant      TEXT COLLATE "C" NOT NULL DEFAULT '',
    appeal         BYTEA  NOT NULL DEFAULT '',
    decision       BIGINT NOT NULL DEFAULT 0,
    was_held       BIGINT NOT NULL DEFAULT 0,
    reason         BYTEA  NOT NULL DEFAULT '',
    PRIMARY KEY (topic_id, comment_id, action, user_id, source)
);
CREATE INDEX deeds_by ON deeds (actor, at) WHERE actor <> '';
CREATE INDEX deeds_to ON deeds (receiver, at) WHERE receiver <> '';
CREATE INDEX deeds_counted ON deeds (topic_id, factor, at) WHERE factor <> '';
CREATE INDEX deeds_of_device ON deeds (device, shared_device) WHERE device <> 0;
CREATE INDEX deeds_of_network ON deeds (network, network_burst, sighted_at) WHERE network <> 0;
CREATE INDEX deeds_waiting ON deeds (at) WHERE decision = 0 AND held + appealed > 0;

CREATE TABLE device_users (
    device  BIGINT NOT NULL,
    user_id TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (device, user_id)
);
CREATE INDEX device_users_of ON device_users (user_id);

-- `totals` is JSON.
CREATE TABLE weeks (
    user_id       TEXT COLLATE "C" NOT NULL,
    week          TEXT COLLATE "C" NOT NULL,
    first_at      BIGINT NOT NULL,
    abnormal_days BIGINT NOT NULL,
    totals        TEXT   NOT NULL,
    PRIMARY KEY (user_id, week)
);

-- An entry that has left its list stays, with `ranked` 0, so that each process learns of it.
CREATE TABLE entries (
    kind    BIGINT NOT NULL,
    member  TEXT COLLATE "C" NOT NULL,
    period  TEXT COLLATE "C" NOT NULL,
    board   TEXT COLLATE "C" NOT NULL,
    channel BYTEA  NOT NULL,
    ranked  BIGINT NOT NULL,
    score   BIGINT NOT NULL,
    at      BIGINT NOT NULL,
    version BIGINT NOT NULL,
    PRIMARY KEY (member, kind, period, board, channel)
);
CREATE INDEX entries_changed ON entries (board, period, channel, version, member) WHERE version > 0;

ALTER TABLE views ADD COLUMN network BIGINT NOT NULL DEFAULT 0;
ALTER TABLE views ADD COLUMN counted BIGINT NOT NULL DEFAULT 0;
CREATE INDEX views_uncounted ON views (received_at) WHERE counted = 0;

CREATE TABLE activity (
    topic_id     TEXT COLLATE "C" NOT NULL,
    unit         TEXT COLLATE "C" NOT NULL,
    period       TEXT COLLATE "C" NOT NULL,
    views        BIGINT NOT NULL,
    visitors     BIGINT NOT NULL,
    dwell_millis BIGINT NOT NULL,
    dwells       BIGINT NOT NULL,
    first_at     BIGINT NOT NULL,
    sketch       BYTEA  NOT NULL,
    PRIMARY KEY (topic_id, unit, period)
);

-- How many views of one topic a session, or a network in one minute, has had. `mark` is a hash.
CREATE TABLE view_marks (
    mark    BIGINT PRIMARY KEY,
    views   BIGINT NOT NULL,
    seen_at BIGINT NOT NULL
);
CREATE INDEX view_marks_age ON view_marks (seen_at);

CREATE TABLE audit (
    at       BIGINT NOT NULL,
    audit_id BIGINT NOT NULL,
    author   BYTEA  NOT NULL,
    change   BYTEA  NOT NULL,
    reason   BYTEA  NOT NULL,
    PRIMARY KEY (at, audit_id)
);
