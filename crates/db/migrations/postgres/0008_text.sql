-- A sample of each text's shingles. `compared_from` is -1 while the comment is not visible.
CREATE TABLE text_sketches (
    topic_id      TEXT COLLATE "C" NOT NULL,
    comment_id    TEXT COLLATE "C" NOT NULL,
    compared_from BIGINT NOT NULL,
    sketch        BYTEA NOT NULL,
    PRIMARY KEY (topic_id, comment_id)
);

-- Up to six rows for each visible comment with a sketch. `place` is `compared_from` and then its id.
CREATE TABLE text_bands (
    topic_id TEXT COLLATE "C" NOT NULL,
    band     BIGINT NOT NULL,
    place    BYTEA NOT NULL,
    PRIMARY KEY (topic_id, band, place)
);

-- While stored comments are being read again, its one row names the last that was.
CREATE TABLE reread_progress (
    topic_id   TEXT NOT NULL,
    comment_id TEXT NOT NULL
);
INSERT INTO reread_progress SELECT '', '' WHERE EXISTS (SELECT 1 FROM comments);
INSERT INTO jobs (lane, task, job, available_at) SELECT 2, 'reread', 1, 0 FROM reread_progress;
