/** How the query was read: each synonym searched is a chip that can be turned off, and on again. */

import { post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { isAbort } from "../lib/latest.js";
import { icon } from "../ui/icons.js";
import { withAlternative } from "./query-text.js";

const CHIPS_AT_FIRST = 8;

/** @param {string} query @param {(query: string) => void} run @param {AbortSignal} signal */
export function readingView(query, report, run, signal) {
  const suggested = h("dl.reading");
  post("suggest", { query }, signal).then(
    ({ suggestions }) =>
      fill(suggested, suggestions.length > 0 && entry("Not searched", suggestions.map(suggestionChip))),
    (error) => isAbort(error) || fill(suggested, entry("Not searched", h("span.hint", error.message))),
  );

  function synonymChips({ typed, also, turned_off, not_within, capitals_only }) {
    const turn = (expansion, searched) => async () =>
      run((await post("query/rewrite", { query, typed, expansion, searched }, signal)).query);
    return [
      folded(also.map((text) => chip(`Stop searching for ${text}`, turn(text, false), text, icon("close")))),
      turned_off.map((text) => chip(`Search for ${text} again`, turn(text, true), h("s", text), icon("plus"))),
      capitals_only && h("span.hint", "Matched in capitals only"),
      not_within.length > 0 && h("span.hint", `Not counted within: ${not_within.join("; ")}`),
    ];
  }

  function suggestionChip({ typed, suggestion, patients }) {
    const widened = withAlternative(query, typed, suggestion);
    const content = [suggestion, h("span.muted", counted(patients, "patient"))];
    return widened
      ? chip(`Also search for ${suggestion}`, () => run(widened), content, icon("plus"))
      : h("span.chip", content);
  }

  const expanded = report.searched.filter(
    (each) => each.also.length || each.turned_off.length || each.not_within.length || each.capitals_only,
  );
  return [
    h(
      "dl.reading",
      entry("Read as", h("code", report.read_as)),
      expanded.map((each) => entry(h("span", "Also for ", h("strong", each.typed)), synonymChips(each))),
      Object.entries(report.codes_searched).map(([typed, codes]) =>
        entry(
          h("span", "Codes for ", h("strong", typed)),
          codes.length ? folded(codes.map((code) => h("span.chip", code))) : "None",
        ),
      ),
    ),
    suggested,
  ];
}

function entry(title, content) {
  return h("div", h("dt", title), h("dd", content));
}

function chip(label, onclick, ...content) {
  return h("button.chip", { type: "button", "aria-label": label, title: label, onclick }, content);
}

function folded(chips) {
  const rest = chips.slice(CHIPS_AT_FIRST);
  const unfold = (event) => {
    event.currentTarget.replaceWith(...rest);
    rest[0].focus();
  };
  return [
    chips.slice(0, CHIPS_AT_FIRST),
    rest.length > 0 && h("button.link", { type: "button", onclick: unfold }, `${rest.length} more`),
  ];
}
