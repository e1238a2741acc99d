-- A flow's record lists its versions, so the library can be listed without reading any flow's text.
CREATE TABLE flows (
    id TEXT PRIMARY KEY,
    record TEXT NOT NULL
) STRICT;

CREATE TABLE flow_versions (
    flow TEXT NOT NULL,
    version TEXT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (flow, version)
) STRICT;
