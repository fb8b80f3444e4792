/** The ranked sentences over time, above a tick for each of the patient's notes. */

import { h } from "../lib/dom.js";
import { counted, day, yearFraction } from "../lib/format.js";
import { stanceShape } from "../ui/context.js";
import { MARKS, markOf } from "./marks.js";

const MOST_TICKS = 6;
const MONTHS_BETWEEN_TICKS = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600];
const MARGIN = 0.04;
const SHORTEST_MARGIN_YEARS = 0.08;
/** Sentences closer than this share of the axis would cover each other, so they share a marker. */
const CLUSTER_SHARE = 0.03;

/**
 * @param {{label: string, hits: object[]}[]} lanes
 * @param {{notes: {date: ?string}[], before?: string, choose: (hit: object) => void}} options
 * @returns {{element: ?HTMLElement, highlight: (hit: object) => void}}
 */
export function timeline(lanes, { notes, before, choose }) {
  const times = [...new Set(notes.filter((note) => note.date).map((note) => yearFraction(note.date)))].sort(
    (a, b) => a - b,
  );
  if (!times.length) return { element: null, highlight() {} };
  const margin = Math.max(SHORTEST_MARGIN_YEARS, MARGIN * (times.at(-1) - times[0]));
  const [from, to] = [times[0] - margin, times.at(-1) + margin];
  const share = (time) => Math.min(1, Math.max(0, (time - from) / (to - from)));
  const at = (time) => ({ left: `${100 * share(time)}%` });
  const markers = new Map();
  const sinceFirstCopy = h("i.since");

  function marker(hits) {
    let turn = 0;
    const kinds = [...new Set(hits.map(markOf))];
    const label = `${day(hits[0].date)}: ${counted(hits.length, "sentence")} (${kinds.map((kind) => MARKS[kind]).join(", ")})`;
    const onclick = () => choose(hits[turn++ % hits.length]);
    const element = h(
      "button.marker",
      { style: at(yearFraction(hits[0].date)), tabindex: -1, title: label, "aria-label": label, onclick },
      kinds.map(stanceShape),
      hits.length > kinds.length && h("small", hits.length),
    );
    for (const hit of hits) markers.set(hit, element);
    return element;
  }

  const lane = (label, content) => [h("span.lane-label", { title: label }, label), h("div.lane", content)];
  const ticks = axisTicks(from, to);
  const cutoff = /^\d{4}-\d\d-\d\d/.test(before) && yearFraction(before);
  const element = h(
    "div.timeline",
    { role: "group", "aria-label": "Timeline" },
    h(
      "div.backdrop",
      ticks.map(({ time }) => h("i", { style: at(time) })),
      cutoff && cutoff < times.at(-1) && h("div.left-out", { style: at(cutoff) }, h("span", "Not searched")),
    ),
    lanes.map(({ label, hits }) => lane(label, clusters(hits, CLUSTER_SHARE * (to - from)).map(marker))),
    lane(
      "All notes",
      times.map((time) => h("i.note-tick", { style: at(time) })),
    ),
    h(
      "div.time-axis",
      ticks.map(({ time, label }) => h("span", { style: at(time) }, label)),
    ),
  );

  function highlight(hit) {
    element.querySelector(".marker.current")?.classList.remove("current");
    markers.get(hit)?.classList.add("current");
    sinceFirstCopy.remove();
    if (!markers.has(hit) || hit.copies === 1) return;
    const [first, last] = [hit.first_date, hit.date].map((date) => 100 * share(yearFraction(date)));
    Object.assign(sinceFirstCopy.style, { left: `${first}%`, width: `${last - first}%` });
    markers.get(hit).parentElement.prepend(sinceFirstCopy);
  }

  return { element, highlight };
}

function clusters(hits, width) {
  const found = [];
  for (const hit of hits.filter(({ date }) => date).sort((a, b) => yearFraction(a.date) - yearFraction(b.date))) {
    const last = found.at(-1);
    if (last && yearFraction(hit.date) - yearFraction(last[0].date) < width) last.push(hit);
    else found.push([hit]);
  }
  return found;
}

function axisTicks(from, to) {
  const months = 12 * (to - from);
  const step =
    MONTHS_BETWEEN_TICKS.find((each) => months / each <= MOST_TICKS) ?? Math.ceil(months / 12 / MOST_TICKS) * 12;
  const ticks = [];
  for (let month = Math.ceil((12 * from) / step) * step; month <= 12 * to; month += step) {
    const year = String(Math.floor(month / 12));
    ticks.push({ time: month / 12, label: step >= 12 ? year : day(`${year}-${(month % 12) + 1}`) });
  }
  return ticks;
}
