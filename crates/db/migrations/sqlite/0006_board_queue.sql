-- Board work that fails is set aside until `retry_at`, by the database's clock. That is 0 while the
-- row is in its queue. A view that is set aside also has `counted` -1.
ALTER TABLE board_feed ADD COLUMN failures BIGINT NOT NULL DEFAULT 0;
ALTER TABLE board_feed ADD COLUMN retry_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE chores ADD COLUMN failures BIGINT NOT NULL DEFAULT 0;
ALTER TABLE chores ADD COLUMN retry_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE views ADD COLUMN failures BIGINT NOT NULL DEFAULT 0;
ALTER TABLE views ADD COLUMN retry_at BIGINT NOT NULL DEFAULT 0;
CREATE INDEX board_feed_failing ON board_feed (retry_at) WHERE failures > 0;
CREATE INDEX chores_failing ON chores (retry_at) WHERE failures > 0;
CREATE INDEX views_failing ON views (retry_at) WHERE failures > 0 AND counted < 1;

-- Changes of standing have priority 0, and are read first.
ALTER TABLE board_feed ADD COLUMN priority BIGINT NOT NULL DEFAULT 1;
CREATE INDEX board_feed_next ON board_feed (priority, received_at, feed_id) WHERE retry_at = 0;

-- A deed's footing and worth ignore bans, so that a banned user's own ledger can too.
ALTER TABLE deeds ADD COLUMN actor_banned BIGINT NOT NULL DEFAULT 0;
ALTER TABLE deeds ADD COLUMN target_banned BIGINT NOT NULL DEFAULT 0;
ALTER TABLE deeds ADD COLUMN duplicate BIGINT NOT NULL DEFAULT 0;
ALTER TABLE deeds ADD COLUMN parent_id TEXT NOT NULL DEFAULT '';
CREATE INDEX deeds_replying ON deeds (topic_id, parent_id, comment_id) WHERE parent_id <> '';

-- Has every deed worked out again, which fills in those columns.
UPDATE board_state SET scoring_version = 0, version = version + 1;

-- Whom a record is about, so that an erasure can find it. Earlier ones say so only in their text.
ALTER TABLE audit ADD COLUMN user_id TEXT NOT NULL DEFAULT '';
UPDATE audit SET user_id = rtrim(substr(CAST(change AS TEXT), 10), '0123456789.')
    WHERE CAST(change AS TEXT) LIKE 'Adjusted % by %';
UPDATE audit SET user_id = substr(user_id, 1, length(user_id) - length(' by +')) WHERE user_id <> '';
UPDATE audit SET user_id = substr(rest, 1, min(instr(rest || ' in ', ' in '), instr(rest || ', for ', ', for ')) - 1)
    FROM (SELECT at AS time, audit_id AS id, substr(line, instr(line, ' by ') + 4) AS rest
          FROM (SELECT at, audit_id, CAST(change AS TEXT) AS line FROM audit)
          WHERE line LIKE 'Accepted % by %' OR line LIKE 'Denied % by %')
    WHERE at = time AND audit_id = id;
CREATE INDEX audit_about ON audit (user_id) WHERE user_id <> '';
