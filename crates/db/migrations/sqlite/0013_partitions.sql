-- Workers share the boards' work by partition. `position` is how far a partition has followed the
-- change log, or 0 while there are no boards. Each commit raises `fence`, and fails if another has.
CREATE TABLE board_partitions (
    part     BIGINT PRIMARY KEY,
    fence    BIGINT NOT NULL,
    position BIGINT NOT NULL
);
INSERT INTO board_partitions
    WITH RECURSIVE parts (part) AS (SELECT 0 UNION ALL SELECT part + 1 FROM parts WHERE part < 15)
    SELECT part, 0, (SELECT head FROM change_log_bounds) FROM parts;

CREATE TABLE board_workers (
    holder       BIGINT PRIMARY KEY,
    leased_until BIGINT NOT NULL
);

-- Working every week out again gives each its running totals.
UPDATE board_state SET scoring_version = 0;
ALTER TABLE board_state DROP COLUMN version;
ALTER TABLE board_state DROP COLUMN holder;
ALTER TABLE board_state DROP COLUMN leased_until;
ALTER TABLE board_state ADD COLUMN words_version BIGINT NOT NULL DEFAULT 0;
ALTER TABLE board_state ADD COLUMN weeks_version BIGINT NOT NULL DEFAULT 0;
ALTER TABLE board_state ADD COLUMN topics_version BIGINT NOT NULL DEFAULT 0;

-- JSON: when and from where some of an entry's facts were reported, each after its key's index.
ALTER TABLE change_log ADD COLUMN sightings TEXT NOT NULL DEFAULT '[]';

-- What the log doesn't name, and what partitions send each other. Priority 1 is now for postings.
-- Rows and tasks that wait from before are in partition 0, whose worker passes them on.
ALTER TABLE board_feed RENAME TO board_inbox;
ALTER TABLE board_inbox ADD COLUMN part BIGINT NOT NULL DEFAULT 0;
ALTER TABLE board_inbox ADD COLUMN version BIGINT NOT NULL DEFAULT 0;
UPDATE board_inbox SET priority = 2 * priority, version = received_at / 1000;
DROP INDEX board_feed_next;
DROP INDEX board_feed_failing;
CREATE INDEX board_inbox_next ON board_inbox (priority, version) WHERE retry_at = 0;
CREATE INDEX board_inbox_failing ON board_inbox (retry_at) WHERE failures > 0;
ALTER TABLE chores ADD COLUMN part BIGINT NOT NULL DEFAULT 0;

-- `posted` is the version of the last commit that sent postings for the action. It is negative if
-- that commit changed the row, and did not add it.
ALTER TABLE deeds ADD COLUMN posted BIGINT NOT NULL DEFAULT 0;
CREATE INDEX deeds_liked ON deeds (actor, receiver, at) WHERE action = 'like' AND footing = 1;
CREATE INDEX deeds_written ON deeds (at, topic_id, comment_id) WHERE action = 'comment';

-- JSON, or `null` until the week is next worked out.
ALTER TABLE weeks ADD COLUMN running TEXT NOT NULL DEFAULT 'null';

-- The sum of a user's weeks. `counts` is JSON.
CREATE TABLE earnings (
    user_id TEXT PRIMARY KEY,
    points  BIGINT NOT NULL,
    counts  TEXT   NOT NULL
) WITHOUT ROWID;

-- An entry's change now goes to a log, so that it touches no SQL index.
DELETE FROM entries WHERE board = '';
DROP INDEX entries_changed;
ALTER TABLE entries DROP COLUMN version;
CREATE INDEX entries_listed ON entries (board, period, channel, member) WHERE board <> '';

-- The members that each commit changed in each list, with NUL after each. `list` is a hash of its
-- name, or a kind of member for all lists of that kind. Every version also has a row for list 0.
CREATE TABLE list_log (
    version BIGINT NOT NULL,
    list    BIGINT NOT NULL,
    members BLOB NOT NULL,
    PRIMARY KEY (version, list)
);

-- The last version that was given out, and the last that has expired.
CREATE TABLE list_log_bounds (
    one     BIGINT PRIMARY KEY CHECK (one = 1),
    head    BIGINT NOT NULL,
    expired BIGINT NOT NULL
);
INSERT INTO list_log_bounds VALUES (1, 1, 1);

-- The hashes of the visitors who have come since `sketch` was last written.
ALTER TABLE activity ADD COLUMN recent BLOB NOT NULL DEFAULT x'';

ALTER TABLE views ADD COLUMN scroll_permille BIGINT NOT NULL DEFAULT 0;
CREATE INDEX views_of_reader ON views (topic_id, user_id, at) WHERE status = 4 AND user_id > '';
