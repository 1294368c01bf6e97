-- When the signal's present use began. An index from before then may have missed a change to it.
ALTER TABLE signals_in_use ADD COLUMN since BIGINT NOT NULL DEFAULT 0;
