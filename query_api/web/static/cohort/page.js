/** Cohort: the workbench, and the saved queries and patient lists that it makes. */

import { addStylesheet, fill, h } from "../lib/dom.js";
import { tabs } from "../ui/tabs.js";
import { listsView } from "./lists.js";
import { savedView } from "./saved.js";
import { workbench } from "./workbench.js";

/** @param {HTMLElement} root @param {import("../pages.js").PageContext} context */
export async function mount(root, context) {
  await addStylesheet(import.meta.resolve("./cohort.css"));
  const bench = workbench(context);

  function run(query, saved) {
    views.show("Query");
    bench.run(query, saved);
  }

  const views = tabs(
    "Cohort",
    {
      Query: (panel) => {
        fill(panel, bench.element);
        bench.refresh();
      },
      "Saved queries": (panel, signal) => savedView(panel, signal, run),
      "Patient lists": (panel, signal) => listsView(panel, signal, run),
    },
    context.signal,
  );
  root.append(h("div.content.cohort", h("h1.visually-hidden", "Cohort"), views.element));
  return { shown: bench.focus };
}
