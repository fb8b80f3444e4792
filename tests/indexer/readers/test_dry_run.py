from chartsift.cli.loading.dry_run import show_preview
from chartsift.indexer.readers.sources import ReadOptions, preview
from tests.indexer.readers.reading import write


def test_a_dry_run_shows_what_was_understood_and_no_patient_data(capsys):
    rows = "1,P7,2140-02-05,,Gout.,\n2,P8,,,Cough.,\n3,P7,2141-01-01,1,Wrong.,\n1,P7,,,Other.,\n4,P7,,,,\n"
    path = write("a.csv", "ROW_ID,SUBJECT_ID,CHARTDATE,ISERROR,TEXT,CGID\n" + rows)
    show_preview(preview([path], ReadOptions()))
    assert capsys.readouterr().out.splitlines() == [
        "a.csv: MIMIC-III NOTEEVENTS, CSV",
        "  columns: note_id=ROW_ID, patient_id=SUBJECT_ID, text=TEXT, date=CHARTDATE, is_error=ISERROR",
        "  ignored: CGID",
        "  dates: 2140-02-05 to 2140-02-05",
        "  notes: 2",
        "  notes without a date: 1",
        "  excluded (entered in error): 1",
        "  rejected: 2",
        "  a.csv, line 5: a different note has this note_id; give each note its own",
        "  a.csv, line 6: text is missing or empty",
        "In all: 2 notes of 2 patients, 2 rejected. Nothing was indexed.",
    ]
