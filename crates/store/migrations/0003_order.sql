-- Runs are listed and trimmed by when they were made. `seq` alone would put an imported run above newer ones.
ALTER TABLE runs ADD COLUMN listed_at INTEGER NOT NULL DEFAULT 0;
UPDATE runs SET listed_at = coalesce(CAST(body ->> 'createdAt' AS INTEGER), 0) WHERE json_valid(body);

DROP INDEX runs_by_parent;
DROP INDEX runs_by_state;
DROP INDEX runs_by_flow;
DROP INDEX runs_by_dock;
CREATE INDEX runs_by_time ON runs (listed_at);
CREATE INDEX runs_by_parent ON runs (parent, listed_at);
CREATE INDEX runs_by_state ON runs (state, listed_at) WHERE parent IS NULL;
CREATE INDEX runs_by_flow ON runs (flow, state, listed_at) WHERE flow IS NOT NULL;
CREATE INDEX runs_by_dock ON runs (dock, state, listed_at) WHERE dock IS NOT NULL;
