-- Each `body` is JSON. The columns beside it are copies, for finding rows.

CREATE TABLE runs (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    parent TEXT,
    state TEXT NOT NULL,
    -- The engine that has it loaded. A sub-run belongs to its root's owner.
    owner TEXT,
    flow TEXT,
    batch TEXT,
    -- The session whose dock shows it.
    dock TEXT,
    -- Grows with each write of one of its visits.
    revision INTEGER NOT NULL,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX runs_by_parent ON runs (parent);
CREATE INDEX runs_by_state ON runs (state) WHERE parent IS NULL;
CREATE INDEX runs_by_owner ON runs (owner) WHERE owner IS NOT NULL;
CREATE INDEX runs_by_flow ON runs (flow, state) WHERE flow IS NOT NULL;
CREATE INDEX runs_by_batch ON runs (batch) WHERE batch IS NOT NULL;
CREATE INDEX runs_by_dock ON runs (dock, state) WHERE dock IS NOT NULL;

-- Large values have tables of their own, so that a change of state does not write them again.
CREATE TABLE run_data (
    run INTEGER PRIMARY KEY,
    plan TEXT NOT NULL,
    input TEXT NOT NULL,
    output TEXT,
    pins TEXT NOT NULL
) STRICT;
CREATE INDEX run_data_by_plan ON run_data (plan);

CREATE TABLE plans (
    hash TEXT PRIMARY KEY,
    body TEXT NOT NULL
) STRICT;

CREATE TABLE visits (
    run INTEGER NOT NULL,
    id INTEGER NOT NULL,
    -- The visit that it is a lane of, or -1.
    parent INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    body TEXT NOT NULL,
    preview TEXT,
    PRIMARY KEY (run, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX visits_by_revision ON visits (run, parent, revision);

CREATE TABLE visit_data (
    -- The run's `seq` in the high 32 bits and the visit's id in the low ones.
    key INTEGER PRIMARY KEY,
    input TEXT,
    output TEXT
) STRICT;

CREATE TRIGGER run_deleted AFTER DELETE ON runs BEGIN
    DELETE FROM visits WHERE run = old.seq;
    DELETE FROM visit_data WHERE key >= old.seq << 32 AND key < (old.seq + 1) << 32;
    DELETE FROM run_data WHERE run = old.seq;
    DELETE FROM runs WHERE parent = old.id;
END;

CREATE TRIGGER plan_released AFTER DELETE ON run_data BEGIN
    DELETE FROM plans WHERE hash = old.plan AND NOT EXISTS (SELECT 1 FROM run_data WHERE plan = old.plan);
END;

CREATE TABLE letters (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    -- Pending or dead.
    open INTEGER NOT NULL,
    scope TEXT NOT NULL,
    owner TEXT,
    -- The DSH profile that is to deliver it; any, if absent.
    profile TEXT,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX letters_by_scope ON letters (scope, open);
CREATE INDEX open_letters ON letters (owner) WHERE open;

CREATE TABLE blobs (
    hash TEXT PRIMARY KEY,
    data BLOB NOT NULL
) STRICT;

-- Small records that are read whole: session flows, fleets, settings.
CREATE TABLE documents (
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (kind, key)
) STRICT;
