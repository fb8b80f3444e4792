-- Scratch for one run. It is never read after a crash, so it needs no journal.
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
BEGIN;

-- Each note id that the source names. `held` is the fingerprint in the store.
CREATE TABLE ids (
    key TEXT PRIMARY KEY,
    action TEXT NOT NULL,
    held TEXT,
    file TEXT,
    line INTEGER,
    spooled INTEGER,
    given_patient TEXT
) WITHOUT ROWID;

CREATE TABLE spool (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL,
    note_id TEXT,
    patient_id TEXT,
    text TEXT,
    date TEXT,
    note_type TEXT,
    encounter_id TEXT,
    source TEXT,
    date_order TEXT
);

CREATE TABLE patients (
    patient_id TEXT PRIMARY KEY,
    record TEXT NOT NULL
) WITHOUT ROWID;
