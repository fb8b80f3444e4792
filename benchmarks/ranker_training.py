"""Trains the attention model with each encoder and query embedding, and prints the tables of docs/ranker-training.md.

    python benchmarks/ranker_training.py synthetic OUT
    python benchmarks/ranker_training.py public OUT --data DATA_FOLDER

Models and rows are kept in OUT, so a second run does only what is missing.
"""

import argparse
import json
import random
import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from chartsift import Workspace
from indexer.codes import CodeBook
from query_api.ranker_jobs.jobs import evaluate
from query_api.ranker_jobs.material import Material, read_material
from ranker.baselines import BASELINES
from ranker.code_shapes import readings
from ranker.contenders import Baseline, Contender, Model
from ranker.evaluation import ALL, CUSTOM, NO_WORD_OVERLAP, MarkedRecord
from ranker.hierarchy import Hierarchy, Node, icd10_tree
from ranker.icd import to_icd10
from ranker.instances import Dataset, Instance, label, split_of
from ranker.manifest import QueryEmbedding
from ranker.settings import COMPACT, PRESETS, Preset, Settings
from ranker.synthetic import RADIOLOGY_TYPE, generate, write_cohort
from ranker.training.run import train_model

SYNTHETIC_PATIENTS = 600
RECORD_SENTENCES = 500
TRAINING_SETS = ("codiesp", "codiesp_rule_labelled", "medqa")

Row = dict[str, Any]


def quietly(*progress: object) -> None:
    pass


def variants(task: str, transformer: str) -> Iterator[tuple[str, Settings | None]]:
    """A baseline has no settings."""
    for name, encoder in (("compact", COMPACT), ("transformer", transformer)):
        if task == "public":
            yield f"{name}-untrained", Settings(encoder=encoder, epochs=0)
        for query in QueryEmbedding:
            yield f"{name}-{query}", Settings(encoder=encoder, query=query)
    paper = replace(PRESETS[Preset.PAPER], encoder=transformer)
    if task == "public":
        yield "paper-description", replace(paper, query=QueryEmbedding.DESCRIPTION)
        yield from dict.fromkeys(BASELINES).items()
    else:
        yield "paper-3-epochs", paper
        yield "paper-12-epochs", replace(paper, epochs=12)


def trained(dataset: Dataset, settings: Settings, folder: Path) -> Model:
    if not folder.exists():
        start = time.monotonic()
        run = train_model(dataset, settings, folder, quietly)
        print(
            f"{folder.name}: {time.monotonic() - start:.0f} s on {run.device} in {run.precision}", run.history
        )
    return Model(folder.name, folder)


def synthetic_material(folder: Path, shuffled: bool) -> Material:
    with Workspace(folder / "workspace", store="") as workspace:
        if not (folder / "cohort").exists():
            write_cohort(generate(SYNTHETIC_PATIENTS, shuffle_codes=shuffled), folder / "cohort")
            workspace.index(folder / "cohort/notes.jsonl")
            CodeBook(workspace.folder).load([folder / "cohort/codes.csv"])
        with workspace.snapshot() as view:
            references = folder / "cohort/references.csv"
            return read_material(
                view,
                workspace.folder,
                icd10_tree(),
                quietly,
                radiology_types=[RADIOLOGY_TYPE],
                references=references,
            )


def planted_attention(model: Model, records: list[MarkedRecord]) -> float:
    """The mean share of Eq. 6 on the planted sentences, when the patient's future code is asked."""
    shares = []
    for record in records:
        code, planted = next(iter(record.marks.items()))
        (scores,) = model.scores([model.read(code)], record.sentences)
        shares.append(softmax(scores)[list(planted)].sum())
    return round(float(np.mean(shares)), 3)


def synthetic_row(settings: Settings, out: Path, name: str) -> Row:
    true, shuffled = synthetic_material(out / "true", False), synthetic_material(out / "shuffled", True)
    models = {
        "untrained": trained(true.dataset, replace(settings, epochs=0), out / f"{name}-untrained"),
        "shuffled": trained(shuffled.dataset, settings, out / f"{name}-shuffled"),
        "trained": trained(true.dataset, settings, out / name),
    }
    result = evaluate(true, list(models.values()), quietly)
    return {
        "attention": {state: planted_attention(model, true.references) for state, model in models.items()},
        **asdict(result),
    }


def read_rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def public_dataset(data: Path) -> Dataset:
    """Each case is an instance, positive for its codes. A diagnosis named in free text is a top-level node."""
    sets = {name: read_rows(data / f"training/{name}.jsonl") for name in TRAINING_SETS}
    for case in sets["codiesp"]:
        case["diagnoses"] = []  # They are its codes' titles.
    cases = [case for name in TRAINING_SETS for case in sets[name]]
    tree = icd10_tree()
    names = sorted({name.lower() for case in cases for name in case["diagnoses"] if tree.named(name) is None})
    hierarchy = Hierarchy([*tree.nodes, *(Node(name, code=name) for name in names)])
    dataset = Dataset(hierarchy, [], [], [])
    for case in cases:
        codes = [
            code for text in case["codes"] for reading in readings(text)[:1] for code in to_icd10(reading)
        ]
        nodes = [hierarchy.coded(code)[0] for code in codes] + [hierarchy.named(n) for n in case["diagnoses"]]
        sentences = [line for line in case["text"].splitlines() if line.strip()]
        if nodes and sentences:
            instance = Instance(case["case_id"], "", sentences, label(nodes, nodes, hierarchy))
            (dataset.validation if split_of(case["case_id"]) == "validation" else dataset.train).append(
                instance
            )
    return dataset


def constructed_records(path: Path) -> list[MarkedRecord]:
    """Each case among others that share no query with it, until the record has 500 sentences."""
    cases, records = read_rows(path), []
    asked = [{query["query"].lower() for query in case["queries"]} for case in cases]
    for number, case in enumerate(cases):
        sentences = dict.fromkeys(case["sentences"])
        for other in random.Random(number).sample(range(len(cases)), len(cases)):
            if len(sentences) < RECORD_SENTENCES and asked[number].isdisjoint(asked[other]):
                sentences |= dict.fromkeys(cases[other]["sentences"])
        order = list(sentences)
        marks = {
            q["query"]: {order.index(case["sentences"][n]): True for n in q["relevant"]}
            for q in case["queries"]
        }
        records.append(MarkedRecord(order, marks))
    return records


def public_row(contender: Contender, data: Path) -> Row:
    row, nothing = {}, Dataset(icd10_tree(), [], [], [])
    for name in ("open_xddx", "codiesp"):
        material = Material(nothing, constructed_records(data / f"evidence/{name}.jsonl"), [])
        row[name] = asdict(evaluate(material, [contender], quietly))
    return row


def figures(evaluation: Row, subset: str, *measures: str, ranker: str | None = None) -> list[Any]:
    rows = [r for r in evaluation["retrieval"] if r["subset"] == subset and ranker in (None, r["ranker"])]
    return [rows[0]["figures"][measure] if rows else None for measure in measures]


def synthetic_cells(name: str, row: Row) -> list[Any]:
    states = (f"{name}-untrained", f"{name}-shuffled", name)
    ndcg = [figures(row, ALL, "ndcg", ranker=state)[0] for state in states]
    future = [r["auroc"] for r in row["prediction"] if r["ranker"] == name and r["predictor"] == "Eq. 7"]
    return [*row["attention"].values(), *ndcg, *figures(row, CUSTOM, "ndcg", ranker=name), *future]


def public_cells(name: str, row: Row) -> list[Any]:
    measures = ("queries", "auroc", "average_precision", "ndcg", "recall_at_20")
    subtle = figures(row["codiesp"], NO_WORD_OVERLAP, "ndcg")
    return [*figures(row["open_xddx"], ALL, *measures), *figures(row["codiesp"], ALL, *measures), *subtle]


def measure(name: str, settings: Settings | None, options: argparse.Namespace) -> Row:
    if options.task == "synthetic":
        return synthetic_row(settings, options.out, name)
    if settings is None:
        return public_row(Baseline(name), options.data)
    return public_row(trained(public_dataset(options.data), settings, options.out / name), options.data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=["synthetic", "public"])
    parser.add_argument("out", type=Path)
    parser.add_argument("--data", type=Path, help="holds training/ and evidence/")
    parser.add_argument("--transformer", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--only", default="", help="run the rows whose names start with this")
    options = parser.parse_args()
    if options.task == "public" and not options.data:
        parser.error("public needs --data")
    options.out.mkdir(parents=True, exist_ok=True)
    for name, settings in variants(options.task, options.transformer):
        if name.startswith(options.only):
            kept = options.out / f"{name}.json"
            if not kept.exists():
                kept.write_text(json.dumps(measure(name, settings, options)), "utf-8")
            cells = synthetic_cells if options.task == "synthetic" else public_cells
            values = cells(name, json.loads(kept.read_text("utf-8")))
            print(
                "|",
                " | ".join([name, *(f"{v:.3f}" if isinstance(v, float) else str(v or "-") for v in values)]),
                "|",
            )


if __name__ == "__main__":
    main()
