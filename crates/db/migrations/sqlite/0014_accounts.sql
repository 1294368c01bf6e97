-- Points are kept in millionths, so that sums are exact. A tip has a `recipient`, and is `void` while
-- its giver is banned. It is `orphaned` once its recipient is erased.
-- `serial` is random, and orders the spends of one time.
CREATE TABLE spends (
    user_id       TEXT   NOT NULL,
    request_id    TEXT   NOT NULL,
    at            BIGINT NOT NULL,
    serial        BIGINT NOT NULL,
    millionths    BIGINT NOT NULL,
    reason        BLOB   NOT NULL,
    recipient     TEXT   NOT NULL,
    refunded_at   BIGINT NOT NULL,
    refund_reason BLOB   NOT NULL,
    void          BIGINT NOT NULL,
    orphaned      BIGINT NOT NULL,
    PRIMARY KEY (user_id, request_id)
);
CREATE INDEX spends_by ON spends (user_id, at, serial) WHERE user_id <> '';
CREATE INDEX spends_to ON spends (recipient, at, serial) WHERE recipient <> '';
CREATE INDEX spends_tipped ON spends (user_id, void) WHERE recipient <> '';

-- The sums of `spends`. A transaction locks these rows before it changes a spend that they count.
CREATE TABLE accounts (
    user_id  TEXT   NOT NULL PRIMARY KEY,
    spent    BIGINT NOT NULL,
    received BIGINT NOT NULL
);

-- `period` is '' except for a place. `rank` is the place, the level, or else 1. A badge that was lost
-- stays with rank 0, so that the change feed can say so.
CREATE TABLE badges (
    user_id    TEXT   NOT NULL,
    badge      TEXT   NOT NULL,
    period     TEXT   NOT NULL,
    rank       BIGINT NOT NULL,
    earned_at  BIGINT NOT NULL,
    changed_at BIGINT NOT NULL,
    PRIMARY KEY (user_id, badge, period)
);
CREATE INDEX badges_placed ON badges (badge, period) WHERE period <> '' AND rank > 0;

-- The finished periods that each badge for a place is given in, and when to compare each with its
-- list again: at `due_at`, which a doubt brings forward to `soonest_at`. `claim` is random, and only
-- the process that set it may save the result. `version` is a hash of the badges' settings.
-- `first_at` is when it was first compared.
CREATE TABLE badge_periods (
    badge      TEXT   NOT NULL,
    period     TEXT   NOT NULL,
    ended_at   BIGINT NOT NULL,
    first_at   BIGINT NOT NULL DEFAULT -1,
    due_at     BIGINT NOT NULL DEFAULT 0,
    soonest_at BIGINT NOT NULL DEFAULT 0,
    doubted    BIGINT NOT NULL DEFAULT 0,
    claim      BIGINT NOT NULL DEFAULT 0,
    version    BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (badge, period)
);
CREATE INDEX badge_periods_due ON badge_periods (due_at);
