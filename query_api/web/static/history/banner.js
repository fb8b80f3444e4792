/** Who this is, and how much of their record the index holds. */

import { h } from "../lib/dom.js";
import { ago, capitalized, counted, day, dayRange, moment } from "../lib/format.js";
import { button, facts } from "../ui/controls.js";
import { icon } from "../ui/icons.js";

/** A nightly load that is this late has been missed. */
const STALE_AFTER_HOURS = 36;

export function banner(patient, changePatient) {
  const identity = [
    ["Born", patient.birth_date && day(patient.birth_date)],
    ["Sex", patient.sex && capitalized(patient.sex)],
    ["MRN", patient.mrn],
    ["Patient id", patient.name && patient.patient_id],
  ];
  const coverage = [
    [counted(patient.note_count, "note"), patient.note_count > 0 ? datesOf(patient) : "None indexed"],
    ["Index updated", freshness(patient.indexed_at)],
  ];
  return h(
    "section.banner",
    { "aria-label": "Patient" },
    h("h1", patient.name ?? `Patient ${patient.patient_id}`),
    facts(identity, "facts identity"),
    facts(coverage, "facts coverage"),
    button("Change patient", changePatient, { key: "p" }),
  );
}

function datesOf({ first_date, last_date, undated_notes }) {
  return dayRange(first_date, last_date) + (first_date && undated_notes ? `, ${undated_notes} undated` : "");
}

function freshness(indexedAt) {
  if (!indexedAt) return "Not known";
  const title = moment(indexedAt);
  if (Date.now() - Date.parse(indexedAt) < STALE_AFTER_HOURS * 3_600_000) return h("span", { title }, ago(indexedAt));
  return h("span.badge.caution", { title }, icon("alert"), `${ago(indexedAt)}: newer notes may be missing`);
}
