PRAGMA journal_mode = WAL;

-- Narrow, so that going from a match to its patient reads no text.
CREATE TABLE notes (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    fingerprint TEXT NOT NULL,
    source TEXT NOT NULL,
    note_id TEXT NOT NULL,
    patient_id TEXT NOT NULL,
    date TEXT,
    note_type TEXT,
    encounter_id TEXT,
    first_sentence INTEGER NOT NULL,
    sentence_count INTEGER NOT NULL,
    word_count INTEGER NOT NULL
);
CREATE INDEX notes_by_patient ON notes (patient_id);

CREATE TABLE bodies (
    id INTEGER PRIMARY KEY,
    text BLOB NOT NULL, -- UTF-8, compressed with zlib
    annotation BLOB NOT NULL,
    vectors BLOB NOT NULL
);

-- An id is never used twice and every match is joined to this table, so a posting left in `words` is harmless.
CREATE TABLE sentences (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    note INTEGER NOT NULL
);

-- One row per sentence: "#section stem|word|flags ...".
CREATE VIRTUAL TABLE words USING fts5 (tokens, content = '', columnsize = 0, tokenize = "ascii tokenchars '|!#_.'");

-- Every token ever written to `words`, to expand contexts and wildcards.
CREATE TABLE vocabulary (
    token TEXT PRIMARY KEY,
    word TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX vocabulary_by_word ON vocabulary (word);

-- Format 1 lacks what follows.

-- One row per fact, which is a finding or a value. It holds no more than which facts have which key.
-- A row id is the fact's id, and then one bit for each of the commonest marks.
CREATE VIRTUAL TABLE fact_keys USING fts5 (
    keys, content = '', detail = none, columnsize = 0, tokenize = "ascii tokenchars '~#:._=+/-%'"
);

-- A class has hundreds of keys, and finding one means scanning a page of every segment.
INSERT INTO fact_keys (fact_keys, rank) VALUES ('pgsz', 1000);

-- A note's facts have consecutive ids, and so have a sentence's.
CREATE TABLE fact_ranges (
    note INTEGER PRIMARY KEY,
    first_fact INTEGER NOT NULL
);

-- Only for facts with a value or a stated date.
CREATE TABLE fact_numbers (
    id INTEGER PRIMARY KEY,
    low REAL,
    high REAL,
    written_low REAL,
    written_high REAL,
    first_day INTEGER,
    last_day INTEGER
);
