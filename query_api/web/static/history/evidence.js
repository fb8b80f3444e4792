/** The answer to one question: a timeline, and the ranked sentences under each diagnosis. */

import { fill, h } from "../lib/dom.js";
import { capitalized, counted } from "../lib/format.js";
import { bindKeys } from "../lib/keys.js";
import { button, segmented } from "../ui/controls.js";
import { correctMention } from "../ui/correction.js";
import { cursor } from "../ui/cursor.js";
import { announce, emptyState } from "../ui/states.js";
import { copyHit, hitRow } from "./hit-row.js";
import { MARKS, markOf } from "./marks.js";
import { timeline } from "./timeline.js";

const ORDERS = { rank: "Best first", date: "Latest first" };
/** So that one diagnosis does not push the others off the screen. */
const UNNAMED_AMONG_SEVERAL = 2;

/**
 * @param {object} options
 * @param {number} options.top How many sentences were asked for, for each diagnosis.
 * @param {ReturnType<import("./source-pane.js").sourcePane>} options.source
 * @param {() => void} options.more Asks again, for more.
 */
export function evidenceView({ evidence, patient, before, top, source, more }) {
  const groups = groupsOf(evidence);
  const chart = timeline(lanesOf(groups), {
    notes: patient.notes,
    before,
    choose: (hit) => rows.find((each) => each === hit),
  });
  chart.element?.classList.toggle("by-diagnosis", groups.length > 1);
  const list = h("div.hits", { tabindex: -1 });
  const rows = cursor(list, (hit) => {
    chart.highlight(hit);
    source.follow(hit);
  });
  let order = "rank";

  function hitList(hits) {
    const ordered = order === "rank" ? hits : hits.toSorted((a, b) => (b.date ?? "").localeCompare(a.date ?? ""));
    return h(
      "ol",
      ordered.map((hit) => rows.row(hitRow(hit, source.show), hit)),
    );
  }

  function groupView(group) {
    const { hits, first, isUnfolded } = group;
    const shown = isUnfolded ? hits : first;
    const weak = shown.filter((hit) => hit.weak);
    const rest = hits.filter((hit) => !first.includes(hit));
    const toggle = () => {
      group.isUnfolded = !isUnfolded;
      draw(isUnfolded ? first[0] : rest[0]);
    };
    const restName = rest.every((hit) => hit.weak)
      ? counted(rest.length, "weak match", "weak matches")
      : `${rest.length} more`;
    return h(
      "section.hit-group",
      h(
        "header",
        groupHeading(group),
        rest.length > 0 &&
          button(isUnfolded ? "Show fewer" : `Show ${restName}`, toggle, { class: "quiet small push" }),
      ),
      hitList(shown.filter((hit) => !hit.weak)),
      weak.length > 0 && [h("p.divider", "Weak matches: the closest of the rest, and often unrelated"), hitList(weak)],
      shown.length >= top && button(`These are the best ${top}. Find more`, more, { class: "small more" }),
    );
  }

  function draw(wanted = rows.current(), { focus = true } = {}) {
    const isEmpty = groups.every((group) => !group.first.length && !group.isUnfolded);
    fill(list, groups.map(groupView), isEmpty && nothingFound(evidence));
    const hasRow = rows.find((hit) => hit === wanted, { focus }) || rows.find(() => true, { focus });
    if (focus && !hasRow) list.focus();
  }

  function toggleAll() {
    const isUnfolded = !groups.some((group) => group.isUnfolded);
    for (const group of groups) group.isUnfolded = isUnfolded && group.hits.length > 0;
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
    h(
      "p.disclaimer",
      "Retrieval, not diagnosis. Sentences are found and marked automatically, and some are missed: check the source note.",
    ),
  );
  const withCurrent = (action) => () => rows.current() && action(rows.current());
  bindKeys(element, [
    { keys: ["j", "ArrowDown"], label: "Next sentence", repeats: true, run: () => rows.move(1) },
    { keys: ["k", "ArrowUp"], label: "Previous sentence", repeats: true, run: () => rows.move(-1) },
    { keys: ["Enter", "o"], label: "Open the source note", run: withCurrent(source.show) },
    { keys: ["c"], label: "Copy with citation", run: withCurrent(copyHit) },
    { keys: ["x"], label: "Correct a mention's context", run: withCurrent(correctMention) },
    {
      keys: ["s"],
      label: "Order by rank or by date",
      run: () => ordering.querySelector("[aria-pressed=false]").click(),
    },
    { keys: ["w"], label: "Show or hide the weaker matches", run: toggleAll },
  ]);

  /** Taking the focus from someone who is typing would turn their letters into shortcuts. */
  function begin({ focus }) {
    draw(null, { focus });
    announce(`${counted(groups.flatMap((group) => group.first).length, "sentence")} found`);
  }

  return { element, begin };
}

/** Each diagnosis with its hits, and those shown `first`. Diagnoses that the record affirms lead, then those it names. */
function groupsOf({ diagnoses, hits: all }) {
  const isAlone = diagnoses.length === 1;
  const mostUnnamed = isAlone ? Infinity : UNNAMED_AMONG_SEVERAL;
  const groups = diagnoses.map((diagnosis) => {
    const hits = all.filter((hit) => hit.diagnosis === diagnosis.asked);
    const unnamed = hits.filter((hit) => !hit.weak && !hit.names_diagnosis).slice(0, mostUnnamed);
    const first = hits.filter((hit) => hit.names_diagnosis || unnamed.includes(hit));
    return { diagnosis, hits, first, isUnfolded: diagnosis.strong_match && (isAlone || !first.length) };
  });
  const weight = ({ first }) =>
    first.some((hit) => markOf(hit) === "affirmed") + first.some((hit) => hit.names_diagnosis) + (first.length > 0);
  return groups.sort((a, b) => weight(b) - weight(a));
}

function lanesOf(groups) {
  const lanes =
    groups.length > 1
      ? groups.map(({ diagnosis, first }) => ({ label: capitalized(diagnosis.asked), hits: first }))
      : Object.entries(MARKS).map(([mark, label]) => ({
          label,
          hits: groups[0].first.filter((hit) => markOf(hit) === mark),
        }));
  return lanes.filter((lane) => lane.hits.length);
}

function groupHeading({ diagnosis, first }) {
  const isReworded = diagnosis.read_as.toLowerCase() !== diagnosis.asked.toLowerCase();
  return [
    h("h2", capitalized(diagnosis.asked)),
    isReworded && h("span.hint", `read as ${diagnosis.read_as}`),
    first.length > 0 && h("span.hint", counted(first.length, "sentence")),
    !diagnosis.strong_match && h("span.hint", "No strong match"),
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
  if (!notes_searched)
    return emptyState("clock", "No note is dated before the cut-off", "Choose a later date, or clear it.");
  return emptyState(
    "search",
    "No strong match",
    "That does not rule it out. Try other words, or look through the weak matches.",
  );
}
