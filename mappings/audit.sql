-- `patients` is the digest of a row of patient_sets. `chain` is a hash of this event and of the one before it.
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    user TEXT NOT NULL,
    role TEXT,
    study TEXT,
    via TEXT NOT NULL,
    origin TEXT NOT NULL,
    action TEXT NOT NULL,
    details TEXT NOT NULL,
    outcome TEXT NOT NULL,
    patient_count INTEGER NOT NULL,
    patients TEXT NOT NULL,
    chain TEXT NOT NULL
);
CREATE INDEX events_by_user ON events (user COLLATE NOCASE);

-- Each distinct set once, as a sorted JSON array under zlib, named by the array's SHA-256.
CREATE TABLE patient_sets (
    digest TEXT PRIMARY KEY,
    ids BLOB NOT NULL
);

-- Only small sets are spelled out. A search unpacks the large ones.
CREATE TABLE set_members (
    patient_id TEXT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (patient_id, digest)
) WITHOUT ROWID;
