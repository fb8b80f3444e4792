/** One's own labels, and how everyone's stand against the index. */

import { get, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { latestOnly } from "../lib/latest.js";
import { contextBadges } from "../ui/context.js";
import { card, facts, iconButton } from "../ui/controls.js";
import { emptyState, load, notice, toast } from "../ui/states.js";
import { pager, table } from "../ui/table.js";
import { correct } from "./correct.js";
import { axesBadges, NOT_YET, passage, wordsOf } from "./verdict.js";

const PAGE = 20;
const STATES = {
  agrees: ["good", "Index agrees"],
  differs: ["caution", "Not in searches yet"],
  stale: ["bad", "Stale"],
};

export function showOwnLabels(panel, signal) {
  const nextSignal = latestOnly(signal);

  function show(offset) {
    const current = nextSignal();
    load(panel, current, async () => {
      const [counts, { labels, total }] = await Promise.all([
        get("labels/counts", current),
        post("labels/own", { limit: PAGE, offset }, current),
      ]);
      const refresh = () => show(labels.length > 1 ? offset : Math.max(0, offset - PAGE));
      const list = total
        ? table("My labels", columns(refresh), labels)
        : emptyState(
            "tag",
            "You have no labels yet",
            "Work through the queue, or press X on any sentence in a result.",
          );
      return [summary(counts), card("My labels", pager({ offset, limit: PAGE, total }, show), list)];
    });
  }

  show(0);
}

function summary({ agrees, differs, stale, skipped }) {
  const figures = {
    "Not in searches yet": differs,
    "Index agrees": agrees,
    "Stale: the note changed": stale,
    Skipped: skipped,
  };
  return card(
    "Everyone’s labels",
    null,
    h(
      "div.stack.padded",
      facts(
        Object.entries(figures).map(([name, count]) => [name, number(count)]),
        "figures",
      ),
      notice(
        "info",
        NOT_YET,
        " The commands are ",
        h("code", "chartsift context learn --labels"),
        " and ",
        h("code", "chartsift context activate"),
        ".",
      ),
    ),
  );
}

function columns(refresh) {
  const remove = async (label) => {
    await post("labels/remove", wordsOf(label));
    toast("Label removed.");
    refresh();
  };
  const actions = (label) => [
    label.mention && iconButton("edit", "Change label", async () => (await correct(label.mention)) && refresh()),
    iconButton("trash", "Remove label", () => remove(label)),
  ];
  const stale = (label) => h("span.muted", `Note ${label.note_id} has changed or gone, so this label is not used.`);
  return [
    { title: "Patient", cell: (label) => label.patient_id },
    { title: "Mention", cell: (label) => (label.mention ? passage(label.mention) : stale(label)) },
    { title: "My label", cell: (label) => h("span.row", axesBadges(label.axes)) },
    { title: "Tagged as", cell: (label) => label.mention && h("span.row", contextBadges(label.mention.tagged)) },
    { title: "State", cell: ({ state }) => h(`span.badge.${STATES[state][0]}`, STATES[state][1]) },
    { title: "Actions", class: "actions", cell: actions },
  ];
}
