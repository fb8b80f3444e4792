CREATE TABLE codes (
    patient_id TEXT,
    date TEXT,
    system TEXT,
    code TEXT,
    PRIMARY KEY (patient_id, date, system, code)
) WITHOUT ROWID;
