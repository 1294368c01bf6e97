-- A copy of the standing of each user who is not active. On Citus `users` is spread over the workers,
-- where the coordinator's own tables can't be joined to it.
CREATE TABLE sanctions (
    user_id  TEXT COLLATE "C" PRIMARY KEY,
    standing BIGINT NOT NULL
);
INSERT INTO sanctions SELECT user_id, standing FROM users WHERE standing <> 1;

-- A process that reads from a standby writes its own clock here, and sees when that arrives.
ALTER TABLE processes ADD COLUMN pulse BIGINT NOT NULL DEFAULT 0;

-- Always empty. A transaction adds a row and deletes it, and then others wait to add the same one.
CREATE UNLOGGED TABLE fingerprint_locks (fingerprint BIGINT PRIMARY KEY);
