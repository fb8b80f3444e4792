"""Small ways to get notes into a test."""

import json
import uuid


def write_notes(path, notes):
    path.write_text("".join(json.dumps(note) + "\n" for note in notes), "utf-8")
    return path


def note(patient_id, text, note_id=None, **fields):
    return {"note_id": note_id or uuid.uuid4().hex, "patient_id": patient_id, "text": text, **fields}


def index(workspace, *notes, **options):
    return workspace.index(
        [write_notes(workspace.folder.parent / f"{uuid.uuid4().hex}.jsonl", notes)], **options
    )
