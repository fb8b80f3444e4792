"""Writes formatN.tar.xz. It runs only on released code, and is kept to say what is in each archive.

Format 1 is that of commit 549eda7, and format 2 that of a1accc3.

PYTHONPATH=CHECKOUT_OF_THE_RELEASE python -P write_archive.py OPENSEARCH_URL N
"""

import json
import os
import re
import shutil
import sys
import tarfile
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
from opensearchpy import OpenSearch
from opensearchpy.client import IndicesClient
from safetensors.numpy import load_file, save_file

from chartsift import Workspace
from tests.notes import note, write_notes

URL, FORMAT = sys.argv[1], int(sys.argv[2])
if FORMAT == 1:
    from indexer.models import fingerprint
    from ranker.compact import SHIPPED_RANKER, read_weights

    from indexer.context.tagger import SHIPPED_PROFILE
    from query_api.patients.prepared import PreparedSearch, write_prepared
    from tests.labelling.annotating import GAIT, annotate, label, new_round, record, seen_by
else:
    from chartsift.indexer.context.tagger import SHIPPED_PROFILE
    from chartsift.indexer.workspace.models import fingerprint
    from chartsift.query_api.patients.prepared import PreparedSearch, write_prepared
    from chartsift.ranker.models.compact import SHIPPED_RANKER, read_weights
    from chartsift.terminology.tables import write_table
    from chartsift.terminology.terminology import SHIPPED_TERMINOLOGY, load_terminology
    from tests.query_api.labelling.annotating import GAIT, annotate, label, new_round, record, seen_by

NOTES = [
    note(
        "A",
        "Small left pleural effusion. No pneumothorax. Hgb 7.2.",
        "a1",
        date="2021-03-04",
        encounter_id="e1",
    ),
    note(
        "A",
        "FAMILY HISTORY:\nBreast cancer.\nPLAN:\nReturn if fever.",
        "a2",
        date="2021-05",
        note_type="clinic",
    ),
    note("B", "Effusion at the left base. Possible pneumonia. LVEF 35%.", "b1", date="2022-01-10"),
    note("B", "Allergies: penicillin.\nWarfarin was stopped. Heart attack in 2009.", "b2", date="2022-02-11"),
    note("C", "No pleural effusion. Café-au-lait spots.", "c1"),
    note("RETIRED", "Right pleural effusion.", "r1", date="2020-01-01"),
    note("OPTED", "Large pleural effusion.", "o1", date="2020-01-01"),
    *record("D"),
]
MANY = [
    note(f"M{n:03}", "Routine visit.", f"m{n}") for n in range(101)
]  # an audit event with a set of its own
PATIENTS = (
    "patient_id,mrn,name,birth_date,sex\nA,100,Test Aa,1950-02-03,female\nB,200,Test Bb,1990-04-05,male\n"
)
CODES = "patient_id,date,code\nA,2021-03-04,J90\nB,2022-01-10,I21.4\nC,2015-01-01,434.91\n"
QUERIES = [
    '"pleural effusion"',
    "pleural effusion",
    "negated:pneumothorax",
    "uncertain:pneumonia",
    "family:cancer",
    "hypothetical:fever",
    "historical:myocardial infarction",
    "effus* AND NOT pneumonia",
    "pleural effusion [from: 2021]",
    "code:I21 OR icd9:434.91",
    "list:trial AND sex:female",
]
FACT_QUERIES = ["left effusion", "hemoglobin < 8", "LVEF 30..40", "allergy:penicillin", "any:anticoagulant"]
SEARCHES = ["effusion", "any:effusion OR any:pneumonia"]
TEXTS = [each["text"] for each in NOTES] + ["anemia", "hydrocephalus"]


def small_ranker(folder):
    """The shipped one, cut to the rows that these notes use."""
    vocabulary, table, scales = read_weights(SHIPPED_RANKER)
    rows = np.array(sorted({row for text in TEXTS for row in vocabulary.rows(text)}))
    shutil.copytree(SHIPPED_RANKER, folder)
    (folder / "vocabulary.txt").write_text("".join(vocabulary.entries[row] + "\n" for row in rows), "utf-8")
    save_file({"table": table[rows], "scales": scales[rows]}, folder / "weights.safetensors")
    if FORMAT > 1:
        lines = (folder / "findings.txt").read_text("utf-8").splitlines(keepends=True)
        (folder / "findings.txt").write_text("".join(lines[:20]), "utf-8")
        reference = load_file(folder / "reference.safetensors")
        save_file({name: each[:20] for name, each in reference.items()}, folder / "reference.safetensors")


def small_terminology(folder):
    """The shipped one, cut to the concepts that these notes name and those above them."""

    def rows(name):
        return [line.split("\t") for line in (folder / name).read_text("utf-8").splitlines()]

    def kept(keys):
        return " ".join(key for key in keys.split() if key in concepts)

    shutil.copytree(SHIPPED_TERMINOLOGY, folder)
    shipped, words = load_terminology(), re.findall(r"\w+", " ".join(TEXTS + QUERIES + FACT_QUERIES))
    phrases = {" ".join(words[at : at + length]) for at in range(len(words)) for length in (1, 2, 3)}
    known = set(map(str.lower, words))
    abbreviations = [row for row in rows("abbreviations.tsv") if row[0] in known]
    concepts = {concept.key for concept in map(shipped.lookup, phrases) if concept}
    concepts |= {sense.split("|")[1] for row in abbreviations for sense in row[3:]} - {""}
    concepts = concepts.union(*map(shipped.ancestors, concepts))
    write_table(
        folder / "concepts.tsv",
        [[*r[:-2], *map(kept, r[-2:])] for r in rows("concepts.tsv") if r[0] in concepts],
    )
    write_table(folder / "names.tsv", [row for row in rows("names.tsv") if row[1] in concepts])
    write_table(folder / "abbreviations.tsv", abbreviations)
    for name in ("words.tsv", "common_words.tsv"):
        write_table(folder / name, [row for row in rows(name) if row[0] in known])
    manifest = json.loads((folder / "terminology.json").read_bytes())
    manifest["bytes"] = {name: (folder / name).stat().st_size for name in manifest["bytes"]}
    (folder / "terminology.json").write_text(json.dumps(manifest))


def answers_from_facts(workspace):
    return {
        "fact_cohorts": {query: workspace.cohort(query).patient_ids for query in FACT_QUERIES},
        "searches": {query: [asdict(hit) for hit in workspace.search(query).hits] for query in SEARCHES},
        "overviews": {who: asdict(workspace.overview(who)) for who in "AB"},
    }


def fill(workspace, out):
    Path("patients.csv").write_text(PATIENTS)
    Path("codes.csv").write_text(CODES)
    rejected = {"note_id": "x", "patient_id": "", "text": "No patient."}
    workspace.index([write_notes(Path("notes.jsonl"), [*NOTES, rejected]), "patients.csv", "codes.csv"])
    workspace.index([write_notes(Path("many.jsonl"), MANY)], source="second", shared_patient_ids=True)
    workspace.rebuild(ranker=out / "ranker", **{"terminology": out / "terminology"} if FORMAT > 1 else {})
    workspace.prune()
    shutil.rmtree(workspace.folder / "models" / fingerprint(SHIPPED_RANKER))  # 11 MB that nothing uses now
    if FORMAT > 1:
        shutil.rmtree(workspace.folder / "models" / fingerprint(SHIPPED_TERMINOLOGY))
    shutil.copytree(SHIPPED_PROFILE, "profile", dirs_exist_ok=True)
    with Path("profile/negated.cues.txt").open("a") as cues:
        cues.write("devoid entirely\n")
    workspace.activate_profile("profile")
    workspace.merge("RETIRED", "C")
    workspace.opt_out("OPTED")
    workspace.lists.from_query("trial", "any:effusion")
    workspace.saved.save("effusions", '"pleural effusion"')
    workspace.reviews.draw_sample("effusions", size=2, seed=1)
    workspace.reviews.mark("effusions", "A", "include", "seen on film")
    workspace.reviews.mark("effusions", "C", "exclude")
    workspace.users.add("admin", "admin")
    workspace.users.add("fellow", "researcher", "trial")
    workspace.users.add("left", "clinician")
    workspace.users.change("left", "clinician", None, disabled=True)
    seen_by(workspace, "fellow", study="trial").saved.save("own", "pneumonia OR any:pneumothorax")
    label(seen_by(workspace, "admin"), NOTES[4], "spots", ["historical"])
    new_round(workspace, cases=1)
    annotate(seen_by(workspace, "admin"), {"hydrocephalus": [GAIT]})
    write_prepared(workspace.folder, [PreparedSearch("Chest", ["pneumonia"])])
    (workspace.folder / "synonyms.txt").write_text("pleural effusion; wet chest\n")
    workspace.cohort("routine visit")
    hits = workspace.evidence("A", "anemia").hits
    return (answers_from_facts(workspace) if FORMAT > 1 else {}) | {
        "token": workspace.users.issue_token("fellow").token,
        "cohorts": {query: workspace.cohort(query).patient_ids for query in QUERIES},
        "evidence": {hit.text: hit.score for hit in hits},
        "notes": [asdict(workspace.note(n["patient_id"], n["note_id"])) for n in NOTES[:5]],
        "audit_events": workspace.audit.verify().events,
    }


def recording(requests, owner, name):
    """The index's source leaves out tokens and vectors, so what was sent is kept, to be sent again."""
    method = getattr(owner, name)

    def recorded(self, **arguments):
        requests.append([name, arguments])
        return method(self, **arguments)

    setattr(owner, name, recorded)


def without_owner(member):
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def main(archive):
    out, requests = Path(f"format{FORMAT}"), []
    out.mkdir()
    small_ranker(out / "ranker")
    if FORMAT > 1:
        small_terminology(out / "terminology")
    shutil.copytree(SHIPPED_PROFILE, out / "profile")
    recording(requests, OpenSearch, "bulk")
    for name in ("create", "update_aliases", "delete"):
        recording(requests, IndicesClient, name)
    answers = {}
    for name, store in (("sqlite", ""), ("opensearch", f"{URL}/{out}")):
        with Workspace(out / name, store) as workspace:
            answers[name] = fill(workspace, out)
            if not store:
                workspace.backup(out / "backup.zip")
    OpenSearch(URL).transport.perform_request("DELETE", f"/{out}.*")
    (out / "answers.json").write_text(json.dumps(answers, indent=1))
    (out / "requests.json").write_text(json.dumps(requests))
    with tarfile.open(archive, "w:xz") as packed:
        packed.add(out, ".", filter=without_owner)


if __name__ == "__main__":
    archive = Path(__file__).absolute().with_name(f"format{FORMAT}.tar.xz")
    os.chdir(tempfile.mkdtemp())
    main(archive)
