-- What the engines on one store must agree on.

-- A place in the line of a flow, or of a group of flows, with a `queue` limit.
CREATE TABLE bookings (
    seq INTEGER PRIMARY KEY,
    run TEXT NOT NULL UNIQUE,
    line TEXT NOT NULL,
    run_limit INTEGER NOT NULL,
    -- The engine that will give it back. A run that waits at a checkpoint keeps its booking without one.
    owner TEXT
) STRICT;
CREATE INDEX bookings_by_line ON bookings (line);
CREATE INDEX bookings_by_owner ON bookings (owner);

CREATE TABLE batches (
    id TEXT PRIMARY KEY,
    key TEXT UNIQUE,
    -- With a key: the hash of what was asked for.
    request TEXT,
    -- The engine that opened it. While this is set and the batch has no runs, they are still to be written.
    starter TEXT,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX batches_by_starter ON batches (starter) WHERE starter IS NOT NULL;

-- The runs and batches that a terminal has yet to report, and that the history therefore keeps.
CREATE TABLE awaited (
    id TEXT NOT NULL,
    reader TEXT NOT NULL,
    PRIMARY KEY (id, reader)
) STRICT, WITHOUT ROWID;

-- For a run that no engine has: the first time-out of a step in it or in its sub-runs.
CREATE TABLE deadlines (
    run TEXT PRIMARY KEY,
    at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- A key outlives its runs, or deleting them would let the start happen again.
CREATE TRIGGER outermost_run_deleted AFTER DELETE ON runs WHEN old.parent IS NULL BEGIN
    DELETE FROM bookings WHERE run = old.id;
    DELETE FROM deadlines WHERE run = old.id;
    UPDATE batches SET starter = NULL WHERE id = old.batch AND starter IS NOT NULL;
    DELETE FROM batches WHERE id = old.batch AND key IS NULL AND NOT EXISTS (SELECT 1 FROM runs WHERE batch = old.batch);
END;

WITH RECURSIVE family(root, id, seq) AS (
    SELECT id, id, seq FROM runs
    WHERE parent IS NULL AND state IN ('waiting', 'paused') AND owner IS NULL AND json_valid(body)
        AND json_array_length(body, '$.checkpoints') > 0
    UNION ALL
    SELECT root, runs.id, runs.seq FROM family JOIN runs ON runs.parent = family.id WHERE state IN ('waiting', 'paused')
)
INSERT INTO deadlines
SELECT root, min(body ->> 'deadline') AS at FROM family JOIN visits ON visits.run = family.seq
WHERE json_valid(body) GROUP BY root HAVING at IS NOT NULL;
