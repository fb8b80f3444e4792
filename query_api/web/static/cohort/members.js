/** The cohort's patients, a page at a time, reviewed by keyboard. */

import { post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { bindKeys } from "../lib/keys.js";
import { latestOnly } from "../lib/latest.js";
import { button, card, keycap, segmented } from "../ui/controls.js";
import { correctMention } from "../ui/correction.js";
import { cursor } from "../ui/cursor.js";
import { openNote } from "../ui/note-viewer.js";
import { announce, emptyState, load, toast } from "../ui/states.js";
import { pager } from "../ui/table.js";
import { memberView } from "./member.js";
import { VERDICTS } from "./review.js";
import { copySentence } from "./sentence-row.js";

export const PAGE_SIZE = 20;

/**
 * @param {object} options
 * @param {object} options.report It holds the first page.
 * @param {?Awaited<ReturnType<import("./review.js").openReview>>} options.review Null until the query is saved.
 * @param {string[]} [options.newcomers] Who is new since the last run, if that was just checked.
 */
export function membersView({ query, report, review, newcomers, save, openHistory, signal }) {
  const nextPage = latestOnly(signal);
  const [body, paging, tools] = [h("div"), h("div"), h("div.row")];
  const rows = cursor(body);
  const selections = {
    All: () => report.patient_ids,
    Unreviewed: () => report.patient_ids.filter((id) => !review.verdicts.has(id)),
    Sample: () => review.sampled(),
    New: () => newcomers,
  };
  // Fixed when chosen, so that giving verdicts does not shift the pages under the reviewer.
  let ids = [];
  let offset = 0;
  let isJudging = false;

  function select(name, options) {
    ids = selections[name]();
    const offered = Object.keys(selections).filter((each) => review && selections[each]());
    fill(
      tools,
      review
        ? [
            segmented("Show", Object.fromEntries(offered.map((each) => [each, each])), name, select),
            button("Draw a sample", drawSample, { class: "small" }),
          ]
        : button("Save to review", save, { class: "small" }),
    );
    return showPage(0, options);
  }

  async function drawSample() {
    if (await review.askSample()) select("Sample");
  }

  async function showPage(start, { focus = true, atEnd = false } = {}) {
    const paged = nextPage();
    const only = ids.slice(start, start + PAGE_SIZE);
    const draw = async () => {
      const isAtHand = only.every((id) => report.patients.some((each) => each.patient_id === id));
      const { patients } = isAtHand ? report : await post("report", { query, only, limit: PAGE_SIZE }, paged);
      const detailOf = (id) => patients.find((each) => each.patient_id === id);
      if (!only.length) return emptyState("check", "No patient is left here");
      return h(
        "ol",
        only.map((id) => memberView(id, detailOf(id), { rows, review, openHistory })),
      );
    };
    offset = start;
    fill(paging, pager({ offset, limit: PAGE_SIZE, total: ids.length }, showPage));
    const enter = () =>
      rows.find(({ member }) => !atEnd || member.id === only.at(-1), { focus }) &&
      focus &&
      rows.current().member.reveal();
    await load(body, paged, draw, "Loading patients", enter);
  }

  function stepPatient(step) {
    if (!rows.current()) return;
    const place = ids.indexOf(rows.current().member.id) + step;
    if (place < 0 || place >= ids.length) return;
    if (rows.find(({ member }) => member.id === ids[place])) rows.current().member.reveal();
    else showPage(offset + step * PAGE_SIZE, { atEnd: step < 0 });
  }

  /** It moves on only once the verdict is saved, and takes no other verdict meanwhile. */
  async function judge({ member }, verdict) {
    if (!review) return toast("Save the query first: verdicts are kept with it.", "error");
    if (isJudging) return;
    isJudging = true;
    try {
      await member.judge(verdict);
    } finally {
      isJudging = false;
    }
    announce(VERDICTS[verdict].label);
    if (rows.current()?.member === member) stepPatient(1);
  }

  const legend = [
    ["j", "k", "patient"],
    ["ArrowDown", "ArrowUp", "sentence"],
    ["Enter", "note"],
    ...(review ? [["i", "e", "u", "verdict"]] : []),
  ];
  const element = card(
    "Patients",
    [tools, paging],
    review?.progress,
    body,
    h(
      "p.legend",
      legend.map((entry) => h("span", entry.slice(0, -1).map(keycap), entry.at(-1))),
    ),
  );
  const withRow = (action) => () => rows.current() && action(rows.current());
  const withHit = (action) => withRow(({ hit }) => hit && action(hit));
  bindKeys(element, [
    { keys: ["j"], label: "Next patient", repeats: true, run: () => stepPatient(1) },
    { keys: ["k"], label: "Previous patient", repeats: true, run: () => stepPatient(-1) },
    { keys: ["ArrowDown"], label: "Next sentence", repeats: true, run: () => rows.move(1) || stepPatient(1) },
    { keys: ["ArrowUp"], label: "Previous sentence", repeats: true, run: () => rows.move(-1) || stepPatient(-1) },
    { keys: ["m"], label: "More of this patient's sentences", run: withRow(({ member }) => member.unfold()) },
    { keys: ["Enter", "o"], label: "Open the source note", run: withHit(openNote) },
    { keys: ["c"], label: "Copy with citation", run: withHit(copySentence) },
    { keys: ["x"], label: "Correct a mention's context", run: withHit(correctMention) },
    { keys: ["h"], label: "Open this patient's history", run: withRow(({ member }) => openHistory(member.id)) },
    ...Object.entries(VERDICTS).map(([verdict, { key, label }]) => ({
      keys: [key],
      label,
      run: withRow((row) => judge(row, verdict)),
    })),
    { keys: ["n"], label: "Comment on the verdict", run: withRow(({ member }) => review && member.comment()) },
  ]);

  /** @param {boolean} focus */
  async function begin(focus) {
    await select(newcomers?.length ? "New" : "All", { focus: false });
    if (focus) body.querySelector("[aria-current]")?.focus({ preventScroll: true });
  }

  return { element, begin };
}
