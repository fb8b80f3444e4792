import { h } from "../lib/dom.js";
import { day, dayRange } from "../lib/format.js";
import { copy } from "../ui/clipboard.js";
import { stanceBadge } from "../ui/context.js";
import { button } from "../ui/controls.js";
import { correctionButton } from "../ui/correction.js";
import { citation, sentence, sourceLine } from "../ui/sentence.js";
import { MARKS, MEANINGS, markOf } from "./marks.js";

export function copyHit(hit) {
  copy(citation(hit), "Copied with its citation");
}

/** @param {(hit: object) => void} openSource */
export function hitRow(hit, openSource) {
  const mark = markOf(hit);
  const isPlainlyWeak = hit.weak && mark === "related";
  const badge = isPlainlyWeak ? h("span.badge", "Weak match") : stanceBadge(mark, MARKS[mark]);
  if (!isPlainlyWeak) badge.title = MEANINGS[mark];
  const isHistorical = hit.matches.some((match) => match.context.historical);
  return h(
    "li.hit",
    { ondblclick: (event) => event.target.closest("button") || openSource(hit) },
    h("div.hit-marks", badge, isHistorical && h("span.badge", "Historical"), hit.copies > 1 && copies(hit)),
    sentence(hit),
    h(
      "div.hit-foot",
      sourceLine(hit),
      h(
        "div.row-actions",
        button("Open note", () => openSource(hit), { class: "quiet small", key: "Enter" }),
        button("Copy", () => copyHit(hit), { class: "quiet small", key: "c" }),
        correctionButton(hit),
      ),
    ),
  );
}

function copies({ copies: count, first_date, last_date }) {
  const title = `Written ${count} times: ${dayRange(first_date, last_date)}. The latest is cited.`;
  return h("span.copies", { title }, `${count}×`, first_date && ` since ${day(first_date.slice(0, "2021-03".length))}`);
}
