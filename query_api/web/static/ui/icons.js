/** Line icons on a 16-unit grid. They always stand beside words, or in a control that has a name. */

import { svg } from "../lib/dom.js";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5z";
const PATHS = {
  alert: "M8 2 1.5 13.5h13zM8 6.5v3M8 11.5v.01",
  back: "M10 3.5 5.5 8l4.5 4.5",
  check: "M3 8.5 6.5 12 13 4.5",
  clock: `${RING}M8 4.5V8l2.5 1.5`,
  close: "M4 4l8 8M12 4l-8 8",
  copy: "M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1",
  down: "M3.5 6 8 10.5 12.5 6",
  download: "M8 2v8M4.5 7 8 10.5 11.5 7M2.5 13.5h11",
  edit: "M2.5 13.5l.75-3 7.75-7.75 2.25 2.25-7.75 7.75zM9.5 4.25l2.25 2.25",
  forward: "M6 3.5 10.5 8 6 12.5",
  info: `${RING}M8 7.5V11M8 5v.01`,
  keyboard: "M1.5 4h13v8h-13zM4 6.75h.01M6.67 6.75h.01M9.33 6.75h.01M12 6.75h.01M5 9.5h6",
  list: "M5.5 4h8M5.5 8h8M5.5 12h8M2.5 4h.01M2.5 8h.01M2.5 12h.01",
  lock: "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
  moon: "M13.5 9.5A5.75 5.75 0 0 1 6.5 2.5a5.75 5.75 0 1 0 7 7z",
  note: "M3.5 1.75h6l3 3v9.5h-9zM6 8h4M6 10.75h4",
  people:
    "M6 2.75a2.25 2.25 0 1 0 0 4.5a2.25 2.25 0 0 0 0-4.5zM1.5 13.25c0-5 9-5 9 0M10.5 3a2.2 2.2 0 0 1 0 4.2M12 9.8c1.5.5 2.5 1.6 2.5 3.45",
  person: "M8 2.25a2.75 2.75 0 1 0 0 5.5a2.75 2.75 0 0 0 0-5.5zM2.75 13.75c0-5.25 10.5-5.25 10.5 0",
  plus: "M8 3.5v9M3.5 8h9",
  question: "M5.25 5.75a2.75 2.75 0 1 1 4.1 2.4C8.5 8.65 8 9.1 8 10M8 12.75v.01",
  save: "M4 2h8v12l-4-3-4 3z",
  search: "M7 2.25a4.75 4.75 0 1 0 0 9.5a4.75 4.75 0 0 0 0-9.5zM10.5 10.5 14 14",
  settings:
    "M2 4.5h6M11 4.5h3M2 11.5h3M8 11.5h6M9.5 3a1.5 1.5 0 1 0 0 3a1.5 1.5 0 0 0 0-3zM6.5 10a1.5 1.5 0 1 0 0 3a1.5 1.5 0 0 0 0-3z",
  sun: "M8 5.25a2.75 2.75 0 1 0 0 5.5a2.75 2.75 0 0 0 0-5.5zM8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
  tag: "M2 2h5.75L14 8.25 8.25 14 2 7.75zM5.25 5.25v.01",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.5 9h7l.5-9",
};

/** @param {keyof typeof PATHS} name */
export function icon(name) {
  return svg("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": true }, svg("path", { d: PATHS[name] }));
}
