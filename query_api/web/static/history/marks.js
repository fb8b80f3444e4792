/** How a ranked sentence is marked. "Supporting" is kept for a sentence that both names and affirms the diagnosis. */

import { STANCES } from "../ui/context.js";

export const MARKS = {
  ...Object.fromEntries(Object.entries(STANCES).map(([stance, { label }]) => [stance, label])),
  affirmed: "Supporting",
};

export const MEANINGS = {
  affirmed: "Names the diagnosis and affirms it",
  related: "States something related, which may speak for or against the diagnosis",
  mixed: "Affirms one thing and denies or doubts another",
  uncertain: "Says that the highlighted words are in doubt",
  hypothetical: "Speaks of a risk, a plan or a warning",
  denied: "Denies the highlighted words",
  family: "Is about a relative or someone else",
};

/** @returns {keyof typeof MARKS} */
export function markOf(hit) {
  return hit.stance === "affirmed" && !hit.names_diagnosis ? "related" : hit.stance;
}
