/** One patient of a cohort, with the sentences that put them in it. */

import { fill, h } from "../lib/dom.js";
import { counted, dayRange, moment } from "../lib/format.js";
import { button, iconButton } from "../ui/controls.js";
import { VERDICTS } from "./review.js";
import { sentenceRow } from "./sentence-row.js";

const SENTENCES_AT_FIRST = 3;

/**
 * @param {string} id
 * @param {object | undefined} detail Undefined for a sampled patient who has since left the cohort.
 * @param {object} options
 * @param {ReturnType<import("../ui/cursor.js").cursor>} options.rows
 * @param {?Awaited<ReturnType<import("./review.js").openReview>>} options.review
 * @param {(id: string) => void} options.openHistory
 */
export function memberView(id, detail, { rows, review, openHistory }) {
  const hits = detail?.sentences ?? [];
  const controls = h("div.verdict-buttons", { role: "group", "aria-label": `Verdict on ${id}` });
  const remark = h("div");
  const sentences = h("ol");
  const footer = h("div.member-foot");
  const member = { id, judge, comment, unfold, reveal: () => element.scrollIntoView({ block: "nearest" }) };
  const rowOf = (hit) => rows.row(sentenceRow(hit), { member, hit });

  async function judge(verdict) {
    await review.mark(id, verdict);
    drawVerdict();
  }

  async function comment() {
    await review.askComment(id);
    drawVerdict();
  }

  const verdictButtons = Object.entries(VERDICTS).map(([verdict, { label, icon }]) =>
    button(label, () => judge(verdict), { icon, class: "small", "data-verdict": verdict }),
  );

  function drawVerdict() {
    const given = review.verdicts.get(id);
    for (const each of verdictButtons) each.ariaPressed = String(each.dataset.verdict === given?.verdict);
    controls.title = given ? `${given.reviewer}, ${moment(given.reviewed_at)}` : "";
    fill(remark, given?.comment && h("p.remark", h("span.muted", `${given.reviewer}: `), given.comment));
  }

  function unfold() {
    const rest = hits.slice(sentences.children.length).map(rowOf);
    sentences.append(...rest);
    rest[0]?.focus();
    const isCut = detail?.sentence_count > hits.length;
    fill(
      footer,
      isCut &&
        h(
          "p.hint",
          `The earliest ${hits.length} of ${counted(detail.sentence_count, "sentence")}. An export of mentions has all.`,
        ),
    );
  }

  const absence = detail
    ? "No sentence: this patient is here by a code, a list, a fact or the lack of a mention."
    : "No longer in this cohort.";
  fill(
    sentences,
    hits.length ? hits.slice(0, SENTENCES_AT_FIRST).map(rowOf) : rows.row(h("li.padded.muted", absence), { member }),
  );
  if (hits.length > SENTENCES_AT_FIRST) {
    fill(
      footer,
      button(`Show ${counted(hits.length - SENTENCES_AT_FIRST, "more sentence")}`, unfold, {
        class: "quiet small",
        icon: "down",
      }),
    );
  }
  if (review) {
    fill(controls, verdictButtons, button("Comment", comment, { class: "quiet small" }));
    drawVerdict();
  }
  const header = h(
    "header",
    h("h3", id),
    detail &&
      h(
        "span.source.grow",
        factsOf(detail).map((text) => h("span", text)),
      ),
    review && controls,
    iconButton("person", `Open the history of ${id}`, () => openHistory(id)),
  );
  const element = h("li.member", header, remark, sentences, footer);
  return element;
}

function factsOf({ note_count, first_date, last_date, codes }) {
  return [
    note_count && counted(note_count, "note"),
    first_date && dayRange(first_date, last_date),
    codes.join(", "),
  ].filter(Boolean);
}
