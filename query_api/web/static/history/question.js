/** What is asked of a patient's history: diagnoses, typed or prepared, and a cut-off date. */

import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { isAbort } from "../lib/latest.js";
import { field, form, input } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { diagnosisBox } from "./diagnosis-box.js";

/** @typedef {{query: string[], before?: string}} Question */

/** @param {(question: Question) => void} ask @param {AbortSignal} signal */
export function questionBar(ask, signal) {
  const diagnoses = diagnosisBox(
    { onChoose: submit, signal },
    { "aria-label": "Diagnosis", placeholder: "Diagnosis, finding or ICD code. Separate several with ;" },
  );
  const before = input({ placeholder: "YYYY-MM-DD", size: 11 });
  const prepared = h("div.row.prepared", { role: "group", "aria-label": "Prepared searches" });
  let isEdited = false;

  function submit() {
    const query = diagnoses.read();
    isEdited = false;
    for (const chip of prepared.querySelectorAll("button"))
      chip.ariaPressed = String(chip.title === diagnoses.box.value);
    if (query.length) ask({ query, before: before.value.trim() || undefined });
    else diagnoses.box.focus();
  }

  function set(question) {
    diagnoses.write(question.query ?? []);
    before.value = question.before ?? "";
    submit();
  }

  function preparedChip({ name, diagnoses: query }) {
    return h(
      "button.chip",
      {
        type: "button",
        title: query.join("; "),
        "aria-pressed": false,
        onclick: () => set({ query, before: before.value }),
      },
      name,
    );
  }

  get("prepared", signal).then(
    ({ searches }) => searches.length && fill(prepared, h("span.hint", "Prepared"), searches.map(preparedChip)),
    (error) =>
      isAbort(error) || fill(prepared, h("span.hint", `Prepared searches could not be loaded. ${error.message}`)),
  );

  const element = form(
    "form.question-bar",
    submit,
    h("div.search-box", icon("search"), diagnoses.element),
    field("Notes before", before),
    h("button.button.primary", "Search"),
    prepared,
  );
  const edit = (box) => {
    box.focus();
    box.select();
  };
  const shortcuts = [
    { keys: ["/"], label: "Ask about a diagnosis", run: () => edit(diagnoses.box) },
    { keys: ["d"], label: "Set the cut-off date", run: () => edit(before) },
  ];
  element.addEventListener(
    "keydown",
    (event) => event.key === "Escape" && !event.defaultPrevented && event.target.blur(),
  );
  element.addEventListener("input", () => (isEdited = true));
  return { element, set, shortcuts, isBeingEdited: () => isEdited && element.contains(document.activeElement) };
}
