-- `appealed_against` has a bit for each of the API's reasons, at that reason's number. The other three
-- tell of the last decision, or of its undoing. `decision_request` is a hash of its request's id, or 0.
ALTER TABLE deeds ADD COLUMN appealed_against BIGINT NOT NULL DEFAULT 0;
ALTER TABLE deeds ADD COLUMN decided_at BIGINT NOT NULL DEFAULT -1;
ALTER TABLE deeds ADD COLUMN reviewer BLOB NOT NULL DEFAULT '';
ALTER TABLE deeds ADD COLUMN decision_request BIGINT NOT NULL DEFAULT 0;
CREATE INDEX deeds_decided ON deeds (decided_at, topic_id, comment_id, action, user_id, source)
    WHERE decision > 0;
CREATE INDEX deeds_appealed ON deeds (appellant) WHERE appellant <> '';

-- A reason now goes to whoever appealed. One from before the appeal, or for an erased user, is nobody's.
UPDATE deeds SET
    appealed_against = CASE
        WHEN footing = 5 THEN 16
        WHEN shared_device + network_burst > 0 THEN 32 * shared_device + 64 * network_burst
        WHEN action = 'like' THEN 128
        ELSE 0 END,
    reason = CASE WHEN decision = 0 OR appellant = '' THEN '' ELSE reason END
    WHERE appealed = 1;

-- Each running process's heartbeat. `roles` has spaces between them, and `alive_until` is by the
-- database's clock.
CREATE TABLE processes (
    process_id  BIGINT PRIMARY KEY,
    roles       TEXT   NOT NULL,
    index_up    BIGINT NOT NULL,
    write_fault BLOB   NOT NULL,
    alive_until BIGINT NOT NULL
);
