-- The pieces of large values, each stored once. An input or output column holds JSON, or a reference to a piece.
CREATE TABLE pieces (
    id INTEGER PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    -- 0: text. 1: items or fields, one a line. 2: the hashes of further pieces, one a line.
    form INTEGER NOT NULL,
    body TEXT NOT NULL
) STRICT;

-- The pieces that a piece's body names.
CREATE TABLE piece_links (
    parent INTEGER NOT NULL,
    piece INTEGER NOT NULL,
    PRIMARY KEY (parent, piece)
) STRICT, WITHOUT ROWID;
CREATE INDEX piece_parents ON piece_links (piece);

-- The pieces that a run or one of its visits has ever named. They stay as long as the run does.
CREATE TABLE run_pieces (
    run TEXT NOT NULL,
    piece INTEGER NOT NULL,
    PRIMARY KEY (run, piece)
) STRICT, WITHOUT ROWID;
CREATE INDEX piece_runs ON run_pieces (piece);

-- Runs whose values were stored ahead of them, as those of a fork are. Such a run may never come.
CREATE TABLE expected_runs (
    id TEXT PRIMARY KEY,
    since INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- A piece goes in the same transaction as the last thing that names it, so no other process can see it half gone.
CREATE TRIGGER run_pieces_released AFTER DELETE ON runs BEGIN
    DELETE FROM run_pieces WHERE run = old.id;
END;

CREATE TRIGGER run_no_longer_expected AFTER DELETE ON expected_runs
WHEN NOT EXISTS (SELECT 1 FROM runs WHERE id = old.id) BEGIN
    DELETE FROM run_pieces WHERE run = old.id;
END;

CREATE TRIGGER piece_left_by_run AFTER DELETE ON run_pieces
WHEN NOT EXISTS (SELECT 1 FROM run_pieces WHERE piece = old.piece)
    AND NOT EXISTS (SELECT 1 FROM piece_links WHERE piece = old.piece) BEGIN
    DELETE FROM pieces WHERE id = old.piece;
END;

CREATE TRIGGER piece_left_by_parent AFTER DELETE ON piece_links
WHEN NOT EXISTS (SELECT 1 FROM piece_links WHERE piece = old.piece)
    AND NOT EXISTS (SELECT 1 FROM run_pieces WHERE piece = old.piece) BEGIN
    DELETE FROM pieces WHERE id = old.piece;
END;

CREATE TRIGGER piece_deleted AFTER DELETE ON pieces BEGIN
    DELETE FROM piece_links WHERE parent = old.id;
END;

-- Attachments that no stored flow, run or letter names, and since when that is known.
CREATE TABLE unused_blobs (
    hash TEXT PRIMARY KEY,
    since INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
