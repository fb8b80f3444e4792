-- What format 3 adds to sqlite.sql, so that a query need not visit a row for each match.
-- A file of an earlier format gets it when it is first opened. Two processes may try that at once.

CREATE TABLE IF NOT EXISTS totals (
    notes INTEGER NOT NULL,
    sentences INTEGER NOT NULL,
    words INTEGER NOT NULL,
    last_fact INTEGER NOT NULL -- an id is never used twice
);

-- Everyone with a note.
CREATE TABLE IF NOT EXISTS patients (
    id INTEGER PRIMARY KEY,
    patient_id TEXT NOT NULL UNIQUE
);

CREATE TRIGGER IF NOT EXISTS note_added AFTER INSERT ON notes BEGIN
    INSERT OR IGNORE INTO patients (patient_id) VALUES (new.patient_id);
    UPDATE totals SET notes = notes + 1, sentences = sentences + new.sentence_count, words = words + new.word_count;
END;

CREATE TRIGGER IF NOT EXISTS note_removed AFTER DELETE ON notes BEGIN
    DELETE FROM patients
    WHERE patient_id = old.patient_id AND NOT EXISTS (SELECT 1 FROM notes WHERE patient_id = old.patient_id);
    UPDATE totals SET notes = notes - 1, sentences = sentences - old.sentence_count, words = words - old.word_count;
END;

-- Each blob is an array, with an item for each run of facts in a block of ids. See fact_runs.py.
CREATE TABLE IF NOT EXISTS note_runs (
    block INTEGER PRIMARY KEY,
    starts BLOB NOT NULL,
    notes BLOB NOT NULL,
    patients BLOB NOT NULL
);

CREATE TABLE IF NOT EXISTS sentence_runs (
    block INTEGER PRIMARY KEY,
    starts BLOB NOT NULL,
    sentences BLOB NOT NULL, -- counted within the note
    word_counts BLOB NOT NULL
);
