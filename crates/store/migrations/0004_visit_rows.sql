-- Large values are in pieces now, so a visit takes one row. With a number for its key, a new one is simply appended.
CREATE TEMP TABLE old_visits AS
SELECT (run << 32) + id AS key, run, parent, revision, body, preview, input, output
FROM visits LEFT JOIN visit_data ON visit_data.key = (run << 32) + id ORDER BY run, id;

DROP TRIGGER run_deleted;
DROP TABLE visits;
DROP TABLE visit_data;

CREATE TABLE visits (
    -- The run's `seq` in the high 32 bits and the visit's id in the low ones.
    key INTEGER PRIMARY KEY,
    run INTEGER NOT NULL,
    -- The visit that it is a lane of, or -1.
    parent INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    body TEXT NOT NULL,
    preview TEXT,
    input TEXT,
    output TEXT
) STRICT;
INSERT INTO visits SELECT * FROM old_visits;
DROP TABLE old_visits;
CREATE INDEX visits_by_revision ON visits (run, revision) WHERE parent = -1;

CREATE TRIGGER run_deleted AFTER DELETE ON runs BEGIN
    DELETE FROM visits WHERE key >= old.seq << 32 AND key < (old.seq + 1) << 32;
    DELETE FROM run_data WHERE run = old.seq;
    DELETE FROM runs WHERE parent = old.id;
END;
