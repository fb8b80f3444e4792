/** The answer to one question: a timeline, and the ranked sentences under each diagnosis. */

import { fill, h } from "../lib/dom.js";
import { capitalized, counted } from "../lib/format.js";
import { bindKeys } from "../lib/keys.js";
import { button, segmented } from "../ui/controls.js";
import { correctMention } from "../ui/correction.js";
import { cursor } from "../ui/cursor.js";
import { announce, emptyState, notice } from "../ui/states.js";
import { copyHit, hitRow } from "./hit-row.js";
import { MARKS, markOf } from "./marks.js";
import { timeline } from "./timeline.js";

const ORDERS = { rank: "Best first", date: "Latest first" };

/**
 * @param {object} options
 * @param {number} options.top How many sentences were asked for, for each diagnosis.
 * @param {ReturnType<import("./source-pane.js").sourcePane>} options.source
 * @param {() => void} options.more Asks again, for more.
 */
export function evidenceView({ evidence, patient, before, top, source, more }) {
  const groups = evidence.diagnoses.map((diagnosis) => {
    const hits = evidence.hits.filter((hit) => hit.diagnosis === diagnosis.asked);
    const [strong, weak] = [hits.filter((hit) => !hit.weak), hits.filter((hit) => hit.weak)];
    return { diagnosis, strong, weak, showsWeak: false };
  });
  // What was found comes before what was not.
  groups.sort((a, b) => Boolean(b.strong.length) - Boolean(a.strong.length));
  const chart = timeline(lanesOf(groups), { notes: patient.notes, before, choose: (hit) => rows.find((each) => each === hit) });
  const list = h("div.hits", { tabindex: -1 });
  const rows = cursor(list, (hit) => {
    chart.highlight(hit);
    source.follow(hit);
  });
  let order = "rank";

  function hitList(hits) {
    const ordered = order === "rank" ? hits : hits.toSorted((a, b) => (b.date ?? "").localeCompare(a.date ?? ""));
    return h("ol", ordered.map((hit) => rows.row(hitRow(hit, source.show), hit)));
  }

  function groupView(group) {
    const { diagnosis, strong, weak, showsWeak } = group;
    const toggle = () => {
      group.showsWeak = !showsWeak;
      draw(showsWeak ? strong.at(-1) : weak[0]);
    };
    const weakLabel = `${showsWeak ? "Hide" : "Show"} ${counted(weak.length, "weak match", "weak matches")}`;
    return h(
      "section.hit-group",
      h(
        "header",
        groupHeading(group, top),
        weak.length > 0 && button(weakLabel, toggle, { class: "quiet small push", "aria-expanded": showsWeak }),
      ),
      diagnosis.could_mean?.length > 0 && notice("info", `This could mean ${diagnosis.could_mean.join(", or ")}. All were searched.`),
      hitList(strong),
      showsWeak && [h("p.divider", "Weak matches: the closest of the rest, and often unrelated"), hitList(weak)],
      (strong.length === top || (showsWeak && strong.length + weak.length === top)) && button("Find more", more, { class: "small more" }),
    );
  }

  function draw(wanted = rows.current()) {
    const isEmpty = groups.every((group) => !group.strong.length && !group.showsWeak);
    fill(list, groups.map(groupView), isEmpty && nothingFound(evidence));
    if (!rows.find((hit) => hit === wanted) && !rows.find(() => true)) list.focus();
  }

  function toggleWeak() {
    const showsWeak = !groups.some((group) => group.showsWeak);
    for (const group of groups) group.showsWeak = showsWeak && group.weak.length > 0;
    draw();
  }

  const ordering = segmented("Order", ORDERS, order, (chosen) => {
    order = chosen;
    draw(null);
  });
  const element = h(
    "div.answer",
    h("div.answer-head", coverage(evidence, before), ordering),
    chart.element,
    list,
    h("p.disclaimer", "Retrieval, not diagnosis. Sentences are found and marked automatically, and some are missed: check the source note."),
  );
  const withCurrent = (action) => () => rows.current() && action(rows.current());
  bindKeys(element, [
    { keys: ["j", "ArrowDown"], label: "Next sentence", repeats: true, run: () => rows.move(1) },
    { keys: ["k", "ArrowUp"], label: "Previous sentence", repeats: true, run: () => rows.move(-1) },
    { keys: ["Enter", "o"], label: "Open the source note", run: withCurrent(source.show) },
    { keys: ["c"], label: "Copy with citation", run: withCurrent(copyHit) },
    { keys: ["x"], label: "Correct a mention's context", run: withCurrent(correctMention) },
    { keys: ["s"], label: "Order by rank or by date", run: () => ordering.querySelector("[aria-pressed=false]").click() },
    { keys: ["w"], label: "Show or hide weak matches", run: toggleWeak },
  ]);

  function begin() {
    draw();
    announce(`${counted(groups.flatMap((group) => group.strong).length, "sentence")} found`);
  }

  return { element, begin };
}

function lanesOf(groups) {
  const lanes =
    groups.length > 1
      ? groups.map(({ diagnosis, strong }) => ({ label: capitalized(diagnosis.asked), hits: strong }))
      : Object.entries(MARKS).map(([mark, label]) => ({ label, hits: groups[0].strong.filter((hit) => markOf(hit) === mark) }));
  return lanes.filter((lane) => lane.hits.length);
}

function groupHeading({ diagnosis, strong }, top) {
  const isReworded = diagnosis.read_as.toLowerCase() !== diagnosis.asked.toLowerCase();
  const count = strong.length === top ? `The best ${top} sentences` : counted(strong.length, "sentence");
  return [
    h("h2", capitalized(diagnosis.asked)),
    isReworded && h("span.hint", `read as ${diagnosis.read_as}`),
    h("span.hint", strong.length ? count : "No strong match"),
  ];
}

function coverage({ notes_searched, sentences_searched, notes_left_out: { later, undated } }, before) {
  const leftOut = [later && counted(later, "later note"), undated && counted(undated, "undated note")].filter(Boolean);
  return h(
    "p.row.hint",
    `Searched ${counted(sentences_searched, "sentence")} in ${counted(notes_searched, "note")}${before ? ` before ${before}` : ""}`,
    leftOut.length > 0 && h("span.badge.caution", `${leftOut.join(" and ")} left out`),
  );
}

function nothingFound({ notes_searched }) {
  if (!notes_searched) return emptyState("clock", "No note is dated before the cut-off", "Choose a later date, or clear it.");
  return emptyState("search", "No strong match", "That does not rule it out. Try other words, or look through the weak matches.");
}
