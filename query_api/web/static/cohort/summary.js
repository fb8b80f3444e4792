/** A cohort in figures: its size, the attrition that led to it, and what context kept out. */

import { post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capitalized, counted, number } from "../lib/format.js";
import { stanceBadge } from "../ui/context.js";
import { button, card, facts } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { icon } from "../ui/icons.js";
import { load } from "../ui/states.js";
import { overTime } from "./over-time.js";
import { sentenceRow } from "./sentence-row.js";

const STANCE_OF_PREFIX = { negated: "denied" };
const SENTENCES_SHOWN = 50;

/** @param {(query: string) => void} run */
export function summary(report, run) {
  const figures = [
    ["Patients", number(report.patient_count)],
    ["Matching notes", number(report.note_count)],
  ];
  const keptOut = report.terms.filter((term) => term.kept_out > 0);
  return h(
    "div.summary",
    h("section.card.padded.stack", { "aria-label": "Counts" }, facts(figures, "figures"), attrition(report.attrition)),
    keptOut.length > 0 &&
      card(
        "Kept out by context",
        null,
        keptOut.map((term) => keptOutView(term, run)),
      ),
    report.timeline.length > 0 && overTime(report.timeline),
  );
}

/** `affirmed:` is what a bare term means, and the line "Read as" spells it out. */
function shortened(criterion) {
  return criterion.replace(/(?<=^|[\s(])affirmed:/g, "");
}

function attrition(steps) {
  const width = (count) => ({ width: `${(100 * count) / (steps[0].remaining || 1)}%` });
  const step = ({ criterion, remaining, removed }, index) =>
    h(
      "li",
      index ? h("code", shortened(criterion)) : h("span", capitalized(criterion)),
      removed > 0 && h("span.hint", { title: `${counted(removed, "patient")} removed` }, `−${number(removed)}`),
      h("strong", number(remaining)),
      h("div.bar", h("i", { style: width(remaining) }), h("i.removed", { style: width(removed) })),
    );
  return h("ol.attrition", { "aria-label": "Attrition" }, steps.map(step));
}

function keptOutView({ term, kept_out, kept_out_by }, run) {
  const reason = ({ context, patients, query }) =>
    h(
      "button.reason",
      { onclick: () => showSentences(query, run) },
      stanceBadge(STANCE_OF_PREFIX[context] ?? context),
      h("span.push", counted(patients, "patient")),
      icon("forward"),
    );
  return h(
    "div.kept-out",
    h(
      "p",
      h("code", shortened(term)),
      h("span.muted", ` did not match ${counted(kept_out, "patient")} whose notes have the words in another context:`),
    ),
    kept_out_by.map(reason),
  );
}

function showSentences(query, run) {
  const region = h("div.stack");
  const dialog = openDialog({ title: "Kept out by context", kind: "wide", body: region });
  const open = () => {
    dialog.close();
    run(query);
  };
  load(region, dialog.signal, async () => {
    const { hits, total, patient_count } = await post("search", { query, top: SENTENCES_SHOWN }, dialog.signal);
    const shown = total > hits.length ? `The first ${hits.length} of ` : "";
    return [
      h(
        "div.row",
        h("span.grow.muted", `${shown}${counted(total, "sentence")}, from ${counted(patient_count, "patient")}`),
        button("Open as a query", open),
      ),
      h(
        "ol.card",
        hits.map((hit) => sentenceRow(hit, { namesPatient: true })),
      ),
    ];
  });
}
