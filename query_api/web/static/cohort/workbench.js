/** A query and its cohort. */

import { get, post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { counted, moment } from "../lib/format.js";
import { bindKeys } from "../lib/keys.js";
import { latestOnly } from "../lib/latest.js";
import { button, card, form } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { announce, emptyState, load, notice } from "../ui/states.js";
import { builder } from "./builder.js";
import { readingView } from "./expansions.js";
import { askExport, askSaveList, askSaveQuery } from "./keeping.js";
import { membersView, PAGE_SIZE } from "./members.js";
import { queryBox } from "./query-box.js";
import { openReview } from "./review.js";
import { summary } from "./summary.js";
import { EXAMPLES, exampleTable, showSyntax } from "./syntax.js";

/** @typedef {{name: string, rerun?: {since: string, new: string[], gone: string[]}}} Saved */

const EXAMPLES_AT_FIRST = 4;

/** @param {import("../pages.js").PageContext} context */
export function workbench({ signal, open }) {
  const nextRun = latestOnly(signal);
  const build = builder();
  const box = queryBox({ run: runTyped, onEdit: markIfEdited, vocabulary, signal });
  const reading = h("div");
  const edited = notice(
    "warning",
    "The query was edited. What is shown below is for the earlier one, until you run it.",
  );
  const results = h(
    "div.stack",
    card("Start from an example", null, exampleTable(EXAMPLES.slice(0, EXAMPLES_AT_FIRST), run)),
  );
  /** @type {?{query: string, saved?: Saved}} What the results on screen are for. */
  let shown = null;
  let lastName;
  let knownVocabulary;

  async function vocabulary() {
    return (knownVocabulary ??= await get("query/vocabulary", signal));
  }

  function markIfEdited() {
    edited.hidden = !shown || shown.query.trim() === box.read().trim();
  }

  function runTyped() {
    return run(box.read(), shown && edited.hidden && shown.saved ? { name: shown.saved.name } : undefined);
  }

  /** @param {string} query @param {Saved} [saved] */
  async function run(query, saved) {
    const running = nextRun();
    let members;
    shown = null;
    lastName = saved?.name ?? lastName;
    box.write(query);
    markIfEdited();
    fill(reading);
    const draw = async () => {
      const report = await post("report", { query, limit: PAGE_SIZE }, running).catch(pointAtFault);
      if (!report) return null;
      const review = saved ? await openReview(saved.name, report.patient_ids, running) : null;
      const openHistory = (patient) => open("history", { patient });
      members =
        report.patient_count > 0 &&
        membersView({ query, report, review, newcomers: saved?.rerun?.new, save, openHistory, signal: running });
      shown = { query, saved };
      markIfEdited();
      fill(reading, readingView(query, report, run, running));
      announce(counted(report.patient_count, "patient"));
      return [
        toolbar(shown, running),
        notices(report, saved),
        h("div.results", summary(report, run), members ? members.element : nobody()),
      ];
    };
    await load(results, running, draw, "Finding the cohort", () => members && members.begin(edited.hidden));
  }

  function pointAtFault(error) {
    if (error.code !== "bad_query") throw error;
    box.pointAt(error);
  }

  async function save() {
    const { query } = shown;
    const saved = await askSaveQuery(query, lastName);
    if (saved) run(query, { name: saved.name });
  }

  async function saveList() {
    await askSaveList(shown.query);
    knownVocabulary = undefined;
  }

  function toolbar({ query, saved }, running) {
    const rerun = async () =>
      run(query, { name: saved.name, rerun: await post("saved/rerun", { name: saved.name }, running) });
    return h(
      "div.row",
      h("h2.grow.row", saved ? [icon("save"), saved.name] : h("span.muted", "Unsaved query")),
      saved ? button("Check for new patients", rerun, { icon: "clock" }) : button("Save query", save, { icon: "save" }),
      button("Save as list", saveList, { icon: "list" }),
      button("Export", () => askExport(saved ? { saved: saved.name } : { query }), { icon: "download" }),
    );
  }

  async function openBuilder() {
    const query = await build(await vocabulary());
    if (query) run(query);
  }

  const asking = form(
    "form.row.asking",
    runTyped,
    box.element,
    h("button.button.primary", "Run"),
    button("Builder", openBuilder),
    button("Syntax", () => showSyntax(run), { class: "quiet" }),
  );
  const element = h(
    "div.stack",
    h("section.card.padded", { "aria-label": "Question" }, asking, box.fault, reading),
    edited,
    results,
  );
  bindKeys(element, [
    { keys: ["/"], label: "Edit the query", run: box.focus },
    { keys: ["b"], label: "Open the builder", run: openBuilder },
    { keys: ["s"], label: "Save the query", run: () => shown && save() },
  ]);
  markIfEdited();

  return {
    element,
    run,
    focus: () => shown || box.focus(),
    /** Lists may have changed on another tab. */
    refresh: () => (knownVocabulary = undefined),
  };
}

function notices(report, saved) {
  const { rerun } = saved ?? {};
  return [
    report.notices.map((text) => notice("warning", text)),
    rerun &&
      notice(
        "info",
        `Since ${moment(rerun.since)}: ${counted(rerun.new.length, "new patient")}, and ${rerun.gone.length} gone.`,
      ),
  ];
}

function nobody() {
  return h(
    "div.card",
    emptyState(
      "people",
      "No patient matches",
      "The attrition shows which condition removed them. Check how the query was read, above.",
    ),
  );
}
