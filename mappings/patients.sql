CREATE TABLE patients (
    patient_id TEXT PRIMARY KEY,
    name TEXT,
    birth_date TEXT,
    sex TEXT
) WITHOUT ROWID;

-- Other ids that a patient is known by. Two patients may share one: a lookup then refuses to choose.
CREATE TABLE aliases (
    alias TEXT NOT NULL,
    patient_id TEXT NOT NULL,
    is_mrn INTEGER NOT NULL,
    PRIMARY KEY (alias, patient_id)
) WITHOUT ROWID;
CREATE INDEX aliases_by_patient ON aliases (patient_id);
