/** A mention in its passage, and the five choices that label it. */

import { fill, h } from "../lib/dom.js";
import { contextBadges, describeContext } from "../ui/context.js";
import { keycap } from "../ui/controls.js";
import { highlighted, sourceLine } from "../ui/sentence.js";

export const AXES = {
  negated: { key: "d", label: "Denied", hint: "absent or ruled out" },
  uncertain: { key: "u", label: "Uncertain", hint: "possible, probable or suspected" },
  historical: { key: "h", label: "Historical", hint: "in the past" },
  hypothetical: { key: "i", label: "Hypothetical", hint: "if it happens, a risk, a warning" },
  other_person: { key: "f", label: "Family or other", hint: "about someone else" },
};

export const NOT_YET =
  "Labels change search results only after an administrator learns a profile from them and activates it.";

export function wordsOf({ patient_id, source, note_id, start, end }) {
  return { patient_id, source, note_id, start, end };
}

/** @param {string[]} axes */
export function axesBadges(axes) {
  return contextBadges(Object.fromEntries(axes.map((axis) => [axis, true])));
}

export function passage(mention) {
  const match = { start: mention.start, end: mention.end, context: mention.tagged };
  return h("p.sentence.passage", highlighted(mention.passage, [match], mention.passage_start));
}

/** Starts from the annotator's own label, or else from the tagger's verdict. */
export function verdictFields(mention) {
  const initial = mention.label ?? Object.keys(AXES).filter((axis) => mention.tagged[axis]);
  const boxes = {};
  const axes = () => Object.keys(AXES).filter((axis) => boxes[axis].checked);
  const summary = h("span.row", { role: "status" });
  const refresh = () => fill(summary, axesBadges(axes()));

  const rows = Object.entries(AXES).map(([axis, { key, label, hint }]) => {
    boxes[axis] = h("input", {
      type: "checkbox",
      checked: initial.includes(axis),
      "aria-keyshortcuts": key,
      onchange: refresh,
    });
    return h(
      "label.label-axis",
      boxes[axis],
      h("span", { "aria-hidden": true }, keycap(key)),
      h("strong", label),
      h("span.hint.grow", hint),
    );
  });
  const affirm = () => axes().forEach((axis) => boxes[axis].click());
  refresh();

  return {
    axes,
    element: h(
      "div.stack",
      h("div", h("p.hint", `Patient ${mention.patient_id} · `, sourceLine(mention)), passage(mention)),
      h(
        "fieldset",
        h("legend.label-question", "Which of these hold for ", h("strong", `“${mention.text}”`), "?"),
        rows,
        h(
          "p.hint.none-hold",
          "None: it is affirmed, current and the patient’s own. ",
          keycap("a"),
          " clears them all.",
        ),
      ),
      h(
        "dl.label-verdicts",
        h("dt", "Tagged as"),
        h("dd", describeContext(mention.tagged)),
        h("dt", "Your label"),
        h("dd", summary),
      ),
    ),
    shortcuts: [
      ...Object.entries(AXES).map(([axis, { key, label }]) => ({ keys: [key], label, run: () => boxes[axis].click() })),
      { keys: ["a"], label: "Affirmed: clear all five", run: affirm },
    ],
  };
}
