"""How well a bare term finds the chest X-ray reports that NLM's coders gave its finding.

python benchmarks/cohort.py DATA
"""

import json
import sys
import tempfile
from pathlib import Path

import chartsift


def rows_of(path):
    return list(map(json.loads, path.read_text("utf-8").splitlines()))


def main(data):
    reports, queries = rows_of(data / "cohort/openi.jsonl"), rows_of(data / "cohort/queries.jsonl")
    coded = {
        (q["term"], r["patient_id"]) for q in queries for r in reports if {*q["labels"]} & {*r["labels"]}
    }
    forms = {"The term": "{}", "Without synonyms": "{} [synonyms: off]", "In any context": "any:{}"}
    with tempfile.TemporaryDirectory() as folder, chartsift.Workspace(folder, store="") as workspace:
        workspace.index(data / "cohort/openi.jsonl")
        for name, form in forms.items():
            terms = (query["term"] for query in queries)
            found = {
                (term, each) for term in terms for each in workspace.cohort(form.format(term)).patient_ids
            }
            right = len(found & coded)
            figures = right / len(found), right / len(coded), 2 * right / (len(found) + len(coded))
            print(f"| {name} | {' | '.join(f'{figure:.3f}' for figure in figures)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
