import { h } from "../lib/dom.js";
import { day } from "../lib/format.js";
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
  const details = sourceLine(hit);
  if (hit.matches.some((match) => match.context.historical)) details.append(h("span", "Historical"));
  if (hit.copies > 1) details.append(h("span", `Written ${hit.copies} times${since(hit)}`));
  return h(
    "li.hit",
    { ondblclick: (event) => event.target.closest("button") || openSource(hit) },
    badge,
    sentence(hit),
    h(
      "div.hit-foot",
      details,
      h(
        "div.row-actions",
        button("Open note", () => openSource(hit), { class: "quiet small", key: "Enter" }),
        button("Copy", () => copyHit(hit), { class: "quiet small", key: "c" }),
        correctionButton(hit),
      ),
    ),
  );
}

function since({ first_date }) {
  return first_date ? ` since ${day(first_date)}` : "";
}
