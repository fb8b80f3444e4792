import { fill, h } from "../lib/dom.js";
import { tabs } from "../ui/tabs.js";
import { showOwnLabels } from "./own-labels.js";
import { showQueue } from "./queue.js";
import { showRounds } from "./rounds.js";

/** @param {HTMLElement} root @param {import("../pages.js").PageContext} context */
export function mount(root, { session, signal }) {
  const mayBrowse = session.permissions.includes("cohort");
  const rounds = (panel, leaving) => showRounds(panel, leaving, mayBrowse && !session.study);
  const views = mayBrowse ? { Queue: showQueue, "My labels": showOwnLabels, Rounds: rounds } : { Rounds: rounds };
  fill(
    root,
    h("div.content.labelling", h("h1.visually-hidden", "Labelling"), tabs("Labelling", views, signal).element),
  );
}
