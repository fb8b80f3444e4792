/** One patient's screen: banner, question, evidence and source note. */

import { post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bindKeys } from "../lib/keys.js";
import { latestOnly } from "../lib/latest.js";
import { keycap } from "../ui/controls.js";
import { emptyState, load } from "../ui/states.js";
import { banner } from "./banner.js";
import { evidenceView } from "./evidence.js";
import { questionBar } from "./question.js";
import { sourcePane } from "./source-pane.js";

const FIRST_TOP = 20;

/** @param {AbortSignal} signal Aborts when this patient leaves the screen. @param {() => void} changePatient */
export function chart(patient, signal, changePatient) {
  const nextSearch = latestOnly(signal);
  const question = questionBar(search, signal);
  const source = sourcePane(patient, signal, () => results.querySelector("[aria-current]")?.focus());
  const results = h("section.card.evidence", { "aria-label": "Evidence" }, invitation(patient));

  /** @param {import("./question.js").Question} asked */
  async function search(asked, top = FIRST_TOP) {
    const searching = nextSearch();
    let view;
    const draw = async () => {
      const evidence = await post("evidence", { patient_id: patient.patient_id, ...asked, top }, searching);
      view = evidenceView({ evidence, patient, before: asked.before, top, source, more: () => search(asked, 5 * top) });
      return view.element;
    };
    source.close();
    await load(results, searching, draw, "Searching the history", () =>
      view.begin({ focus: !question.isBeingEdited() }),
    );
  }

  const element = h(
    "div.chart",
    banner(patient, changePatient),
    question.element,
    h("div.panes", results, source.element),
  );
  bindKeys(element, [
    ...question.shortcuts,
    { keys: ["Escape"], label: "Close the note", run: source.dismiss },
    { keys: ["p"], label: "Change patient", run: changePatient },
  ]);
  return { element, begin: (asked) => question.set(asked ?? {}) };
}

function invitation(patient) {
  if (!patient.note_count) return emptyState("note", "No notes are indexed for this patient");
  return emptyState(
    "search",
    "What in this history bears on…?",
    h("p", "Type a diagnosis or pick a prepared search. Sentences are ranked even when they do not name it."),
    h(
      "p.key-legend",
      keycap("/"),
      " ask ",
      keycap("j"),
      keycap("k"),
      " move ",
      keycap("Enter"),
      " open note ",
      keycap("c"),
      " copy",
    ),
  );
}
