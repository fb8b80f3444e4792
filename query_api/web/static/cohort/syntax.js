/** The query language by example. */

import { h } from "../lib/dom.js";
import { openDialog } from "../ui/dialog.js";
import { table } from "../ui/table.js";

export const EXAMPLES = [
  ["pulmonary embolism", "Affirmed, in the patient, with its synonyms"],
  ["atrial fibrillation AND NOT warfarin", "AND, OR and NOT join patients, across all their notes"],
  ["family:cancer", "Also negated:, uncertain:, hypothetical:, historical:, current: and any:"],
  ["effusion [section: findings, from: 2020]", "Limits: section, type, from, to, age, notes, days"],
  ['"heart failure"', "Exactly these words, with no synonyms"],
  ["cardiomyopath*", "Any ending"],
  ["nodule NEAR lobe", "In one sentence"],
  ["fever SAME NOTE cough", "Also SAME ENCOUNTER, BEFORE and AFTER"],
  ["pulmonary embolism WITHIN 90 DAYS AFTER surgery", "Also WITHIN 90 DAYS BEFORE, and WITHIN 90 DAYS OF"],
  ["diabetes [notes: 2]", "In at least two notes"],
  ["icd10:I26 AND age:>=65 AND sex:female", "Diagnosis codes and the patient table, where they are loaded"],
];

export function exampleTable(examples, use) {
  const columns = [
    { title: "Example", cell: ([query]) => h("button.link", { onclick: () => use(query) }, h("code", query)) },
    { title: "Finds", class: "muted", cell: ([, meaning]) => meaning },
  ];
  return table("Example queries", columns, examples);
}

export function showSyntax(use) {
  const choose = (query) => {
    dialog.close();
    use(query);
  };
  const dialog = openDialog({ title: "Query syntax", kind: "wide", body: exampleTable(EXAMPLES, choose) });
}
